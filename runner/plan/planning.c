#include "plan/planning.h"

#include "base/file.h"
#include "base/hash.h"
#include "plan/data_file.h"

struct planning *planning_create(struct arena *arena, const struct experiment *experiment,
                                 const struct device *device) {
    struct planning *planning = NEW(arena, struct planning);
    *planning = (struct planning){.arena = arena, .experiment = experiment, .device = device};
    planning->inputs = planning->data_files = planning->lists = planning->read_params =
        (struct map){.arena = arena};
    return planning;
}

static const char *note_path(struct planning *planning, const char *path) {
    path = arena_strdup(planning->arena, path);
    LIST_ADD(planning->arena, planning->reads.paths, path);
    return path;
}

const struct input_file *planning_input(struct planning *planning, const char *path, size_t limit,
                                        struct error *err) {
    struct arena *arena = planning->arena;
    struct input_file *input = map_get(&planning->inputs, path);
    if (input)
        return input;
    input = NEW(arena, struct input_file);
    path = note_path(planning, path);
    if (!file_read(arena, path, limit, &input->bytes, err))
        return NULL;
    input->name = path_name(path);
    input->folder = path_absolute(arena, path_folder(arena, path));
    input->hash = hash_hex(arena, input->bytes);
    map_put(&planning->inputs, path, input);
    LIST_ADD(arena, planning->sources,
             {.name = path_join(arena, input->folder, input->name), .value = input->hash});
    return input;
}

struct data_file *planning_data_file(struct planning *planning, const char *path,
                                     struct error *err) {
    struct data_file *file = map_get(&planning->data_files, path);
    if (file)
        return file;
    file = NEW(planning->arena, struct data_file);
    if (!data_file_open(planning->arena, note_path(planning, path), file, err))
        return NULL;
    map_put(&planning->data_files, file->path, file);
    return file;
}
