#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

struct arena *test_arena;
struct error test_err;
const char *test_folder;

int test_begin(UNUSED_STATE) {
    test_arena = arena_create();
    test_err = (struct error){0};
    test_folder = file_temp_folder(test_arena, &test_err);
    return test_folder ? chdir(test_folder) : -1;
}

int test_end(UNUSED_STATE) {
    int status = chdir("/");
    file_remove_tree(test_folder);
    arena_destroy(test_arena);
    return status;
}

struct blob test_blob(const char *string) {
    return (struct blob){string, strlen(string)};
}

const char *test_write(const char *name, const char *content) {
    const char *path = path_join(test_arena, test_folder, name);
    assert_succeeds(file_make_folder(path_folder(test_arena, path), &test_err));
    assert_succeeds(file_write(path, test_blob(content), &test_err));
    return path;
}

void test_skip(const char *file, int line) {
    if (text_equal(getenv("CI"), "true")) {
        print_error("in CI, a test that needs no GPU may not be skipped\n");
        _fail(file, line);
    }
    _skip(file, line);
}

void test_contains(const char *text, const char *part, bool wanted, const char *file, int line) {
    if (text && (strstr(text, part) != NULL) == wanted)
        return;
    print_error("expected %s\"%s\" in: %s\n", wanted ? "" : "no ", part, text ? text : "(NULL)");
    _fail(file, line);
}

void test_succeeded(bool succeeded, const char *file, int line) {
    if (succeeded)
        return;
    print_error("failed: %s\n", test_err.message);
    _fail(file, line);
}
