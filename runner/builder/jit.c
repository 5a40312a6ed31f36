#include "builder/jit.h"

#include "builder/outcome.h"
#include "inspect/image.h"

bool jit_compile(struct builder *builder, struct session *session, const struct program *program,
                 bool line_info, struct machine_code_reply *reply, struct failure **failure) {
    struct machine_code_request request = {.program = program, .line_info = line_info};
    notify_progress(builder->notifier, "fetching the driver's machine code");
    return (session->mode.jit_cache ||
            session_aside(builder->arena, builder->device->index, builder->limits->timeout_ns,
                          LOADING_EAGER, true, session, builder->err)) &&
           session_ensure(session, NULL, builder->err) &&
           SESSION_CALL(builder->arena, session, machine_code, &request, reply, failure,
                        builder->err);
}

static bool inspect(struct builder *builder, struct session *session, struct artifact *artifact) {
    struct build *build = artifact->job.build;
    struct machine_code_reply reply;
    struct failure *failure;
    struct error ignored;
    if (!jit_compile(builder, session, &artifact->program, false, &reply, &failure))
        return false;
    artifact->cubin = reply.cubin.data ? reply.cubin : (struct blob){""};
    artifact->refusal = failure ? failure->message : NULL;
    build->code = image_code(builder->arena, artifact->cubin, build->symbols, reply.log, &ignored);
    if (build->code)
        build->code->from_driver = true;
    else if (!failure)
        notify_warning(
            builder->notifier,
            "This driver's machine code for PTX could not be read, so such trials have no "
            "code figures.");
    return true;
}

bool jit_inspect_all(struct builder *builder, struct items items) {
    struct session session = {0};
    bool ok = true;
    FOR_EACH (each, items) {
        struct item *item = *each;
        if (!ok || !item->runnable || !item->build->jit)
            continue;
        ok = item->build->cubin.data || inspect(builder, &session, item->build);
        outcome_of_code(builder, item);
    }
    session_end_aside(&session);
    return ok;
}
