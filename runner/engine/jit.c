#include "engine/jit.h"

#include "engine/outcome.h"
#include "inspect/image.h"

bool jit_compile(struct run *run, struct session *session, const struct program *program,
                 bool line_info, struct machine_code_reply *reply, struct failure **failure) {
    struct machine_code_request request = {.program = program, .line_info = line_info};
    run_progress(run, "fetching the driver's machine code");
    return (session->mode.jit_cache || session_aside(run->arena, &run->engine->session,
                                                     LOADING_EAGER, true, session, run->err)) &&
           session_ensure(session, NULL, run->err) &&
           SESSION_CALL(run->arena, session, machine_code, &request, reply, failure, run->err);
}

static bool inspect(struct run *run, struct session *session, struct artifact *artifact) {
    struct build *build = artifact->job.build;
    struct machine_code_reply reply;
    struct failure *failure;
    struct error ignored;
    if (!jit_compile(run, session, &artifact->program, false, &reply, &failure))
        return false;
    artifact->cubin = reply.cubin.data ? reply.cubin : (struct blob){""};
    artifact->refusal = failure ? failure->message : NULL;
    build->code = image_code(run->arena, artifact->cubin, build->symbols, reply.log, &ignored);
    if (build->code)
        build->code->from_driver = true;
    else if (!failure)
        run_warn(run,
                 "This driver's machine code for PTX could not be read, so such trials have no "
                 "code figures.");
    return true;
}

bool jit_inspect_all(struct run *run) {
    struct session session = {0};
    bool ok = true;
    FOR_EACH (each, run->items) {
        struct item *item = *each;
        if (!ok || !item->runnable || !item->build->jit)
            continue;
        ok = item->build->cubin.data || inspect(run, &session, item->build);
        outcome_of_code(run, item);
    }
    session_end_aside(&session);
    return ok;
}
