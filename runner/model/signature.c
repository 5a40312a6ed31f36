#include "model/signature.h"

#define SELF struct member
static LAYOUT(member_layout, FIELD(STRING, name), FIELD(INT, offset), FIELD(INT, count),
              FIELD_OF(ENUM, type, scalar_names));
#undef SELF

#define SELF struct record
LAYOUT(record_layout, FIELD(INT, bytes), FIELD_OF(LIST, members, member_layout));
#undef SELF

#define SELF struct leaf
static LAYOUT(leaf_layout, FIELD(STRING, name), FIELD(INT, offset), FIELD(BOOL, is_pointer),
              FIELD(BOOL, is_bool), FIELD(BOOL, is_const), FIELD(INT, pointee_bytes),
              FIELD_OF(STRUCT, pointee, record_layout), FIELD_OF(ENUM, type, scalar_names));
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
