/* The machine code that the driver makes of PTX. It is read from a private JIT cache, which takes a
 * process of its own: the usual worker has none, so that its loads are certain to be cold. */
#pragma once

#include "builder/item.h"
#include "worker/gpu_session.h"

/* `session` starts as all zeros, and the caller ends it with session_end_aside. */
bool jit_compile(struct builder *builder, struct session *session, const struct program *program,
                 bool line_info, struct machine_code_reply *reply, struct failure **failure);
/* Gives code figures to every trial that this GPU runs from PTX. */
bool jit_inspect_all(struct builder *builder, struct items items);
