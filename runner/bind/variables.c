#include "bind/variables.h"

#include <inttypes.h>

#include "bind/fills.h"

static const char *name_of(const struct variable *variable) {
    return variable->name ? variable->name : variable->symbol;
}

/* One whose elements have no known type is bytes. */
static struct buffer describe(const struct variable *variable, enum scalar_type type) {
    type = type && variable->bytes % (int64_t)scalar_bytes(type) == 0 ? type : SCALAR_U8;
    return (struct buffer){.name = name_of(variable),
                           .symbol = variable->symbol,
                           .type = type,
                           .count = variable->bytes / (int64_t)scalar_bytes(type),
                           .record = variable->record};
}

static const struct variable *find(struct arena *arena, const struct signature *signature,
                                   const struct buffer_spec *spec, struct error *err) {
    const struct variable *found = NULL;
    struct strings names = {0};
    FOR_EACH (variable, signature->variables) {
        LIST_ADD(arena, names, name_of(variable));
        if (text_equal(variable->name, spec->name) || text_equal(variable->symbol, spec->name))
            found = variable;
    }
    if (!found)
        error_at(err, &spec->place,
                 "the module has no __constant__ or __device__ variable \"%s\"%s", spec->name,
                 text_suggest_or_list(arena, spec->name, names, "it has"));
    return found;
}

static bool bind_symbol(struct arena *arena, const struct buffer_spec *spec,
                        const struct variable *variable, struct launch *launch, struct error *err) {
    enum scalar_type type = spec->type       ? spec->type
                            : variable->type ? variable->type
                                             : spec->file.type;
    struct buffer buffer = describe(variable, type);
    if ((spec->fill != FILL_NONE || type) && (buffer.type != type || !buffer.count))
        return error_at(err, &spec->place,
                        "state the type of the elements in the %" PRId64 " bytes of \"%s\", as in "
                        "{type: f32, fill: ...}",
                        variable->bytes, spec->name);
    if (spec->fill != FILL_NONE) {
        struct fill_limits limits = {0};
        fill_limits_add(&limits, type);
        if (!fills_resolve(arena, spec, &limits, &buffer, err))
            return false;
        buffer.output = OUTPUT_NEVER; /* the variable is the output, not its fill */
        LIST_ADD(arena, launch->buffers, buffer);
    }
    buffer.name = name_of(variable);
    buffer.output = spec->output;
    buffer.compare = spec->compare;
    LIST_ADD(arena, launch->variables, buffer);
    return true;
}

bool variables_bind(struct arena *arena, struct buffer_specs symbols,
                    const struct signature *signature, struct launch *launch, struct error *err) {
    struct strings bound = {0};
    FOR_EACH (spec, symbols) {
        const struct variable *variable = find(arena, signature, spec, err);
        if (!variable || !bind_symbol(arena, spec, variable, launch, err))
            return false;
        LIST_ADD(arena, bound, variable->symbol);
    }
    FOR_EACH (variable, signature->variables)
        if (!variable->is_constant && variable->bytes && !strings_contain(bound, variable->symbol))
            LIST_ADD(arena, launch->variables, describe(variable, variable->type));
    return true;
}
