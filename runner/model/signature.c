#include "model/signature.h"

#define SELF struct member
static LAYOUT(member_layout, FIELD(STRING, name), FIELD(INT, offset), FIELD(INT, count),
              FIELD_OF(ENUM, type, scalar_names));
#undef SELF

#define SELF struct record
LAYOUT(record_layout, FIELD(INT, bytes), FIELD_OF(LIST, members, member_layout));
#undef SELF

static const char *const object_names[] = {"none", "tensor_map", "texture", "surface", NULL};

#define SELF struct leaf
static LAYOUT(leaf_layout, FIELD(STRING, name), FIELD(INT, offset), FIELD(BOOL, is_pointer),
              FIELD(BOOL, is_bool), FIELD(BOOL, is_const), FIELD(INT, pointee_bytes),
              FIELD_OF(STRUCT, pointee, record_layout), FIELD_OF(LIST, fields, leaf_layout),
              FIELD_OF(ENUM, object, object_names), FIELD_OF(ENUM, type, scalar_names));
#undef SELF

#define SELF struct parameter
static LAYOUT(parameter_layout, FIELD(STRING, name), FIELD(STRING, spelling), FIELD(INT, bytes),
              FIELD(BOOL, is_aggregate), FIELD_OF(LIST, leaves, leaf_layout));
#undef SELF

#define SELF struct kernel
static LAYOUT(kernel_layout, FIELD(STRING, symbol), FIELD(STRING, name),
              FIELD_OF(LIST, parameters, parameter_layout));
#undef SELF

#define SELF struct variable
static LAYOUT(variable_layout, FIELD(STRING, symbol), FIELD(STRING, name), FIELD(INT, bytes),
              FIELD(BOOL, is_constant), FIELD_OF(STRUCT, record, record_layout),
              FIELD_OF(ENUM, type, scalar_names));
#undef SELF

#define SELF struct signature
LAYOUT(signature_layout, FIELD_OF(LIST, kernels, kernel_layout),
       FIELD_OF(LIST, variables, variable_layout));
#undef SELF

const struct kernel *signature_kernel(const struct signature *signature, const char *symbol) {
    FOR_EACH (kernel, signature->kernels)
        if (text_equal(kernel->symbol, symbol))
            return kernel;
    return NULL;
}

bool leaf_is_within(const struct leaf *leaf, const char *path) {
    return text_starts(leaf->name, path) && (!*path || strchr(".[", leaf->name[strlen(path)]));
}

const char *leaf_own_name(const struct leaf *leaf) {
    const char *dot = strrchr(leaf->name, '.');
    return dot ? dot + 1 : leaf->name;
}

const char *leaves_suggest(struct arena *arena, struct leaves leaves, const char *path) {
    const char *dot = strrchr(path, '.');
    size_t outer = dot ? (size_t)(dot + 1 - path) : 0;
    struct strings names = {0};
    FOR_EACH (leaf, leaves) {
        size_t shared = strncmp(leaf->name, path, outer) == 0 ? outer : 0;
        if (*leaf->name)
            strings_add_once(
                arena, &names,
                arena_copy(arena, leaf->name, shared + strcspn(leaf->name + shared, ".[")));
    }
    return text_suggest_or_list(arena, path, names, "the fields are");
}
