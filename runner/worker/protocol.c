#include "worker/protocol.h"

const char *const worker_kind_names[] = {"compiler", "gpu", "startup", NULL};

#define SELF struct compiler_ready
LAYOUT(compiler_ready_layout, FIELD(STRING, failure), FIELD(STRINGS, archs));
#undef SELF

#define SELF struct turn
static LAYOUT(turn_layout, FIELD(INT, slot), FIELD(RAW, sample), FIELD(NUMBER, spent_ns));
#undef SELF

#define SELF struct gpu_request
LAYOUT(gpu_request_layout, FIELD(RAW, op), FIELD(INT, slot), FIELD(BOOL, flag),
       FIELD_OF(OBJECT, program, program_layout), FIELD_OF(OBJECT, launch, launch_layout),
       FIELD_OF(OBJECT, check, check_rule_layout), FIELD_OF(LIST, turns, turn_layout));
#undef SELF

#define SELF struct failure
static LAYOUT(failure_layout, FIELD(RAW, status), FIELD(STRING, message), FIELD(INT, slot),
              FIELD(BOOL, lost), FIELD(BOOL, bad_input));
#undef SELF

#define SELF struct gpu_reply
LAYOUT(gpu_reply_layout, FIELD_OF(OBJECT, failure, failure_layout),
       FIELD_OF(LIST, devices, device_layout), FIELD_OF(LIST, states, gpu_state_layout),
       FIELD(BLOB, cubin), FIELD(STRING, log), FIELD(STRING, remark),
       FIELD_OF(OBJECT, load, load_figures_layout), FIELD(NUMBER, ns),
       FIELD(NUMBER, graph_build_ns), FIELD(NUMBER, step_ns),
       FIELD_OF(OBJECT, check, check_figures_layout), FIELD(STRINGS, changed),
       FIELD_OF(LIST, samples, turn_layout), FIELD(RAW, timer), FIELD(STRING, trace.tracer),
       FIELD_OF(LIST, trace.spans, span_layout));
#undef SELF

#define SELF struct startup_request
LAYOUT(startup_request_layout, FIELD(INT, device), FIELD_OF(OBJECT, compiler, compiler_layout),
       FIELD_OF(OBJECT, build, build_request_layout), FIELD_OF(OBJECT, program, program_layout),
       FIELD_OF(OBJECT, launch, launch_layout));
#undef SELF

#define SELF struct startup_reply
LAYOUT(startup_reply_layout, FIELD_OF(OBJECT, failure, failure_layout), FIELD(RAW, phases_ns),
       FIELD(RAW, entered_ns), FIELD(RAW, leaving_ns));
#undef SELF
