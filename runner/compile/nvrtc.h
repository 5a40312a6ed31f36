/* Compiling with libnvrtc. */
#pragma once

#include "compile/invocation.h"

struct nvrtc;

struct nvrtc *nvrtc_open(struct arena *arena, const struct compiler *compiler, struct error *err);
/* Architectures' numbers, as "sm_75", ascending. */
struct strings nvrtc_archs(struct arena *arena, const struct nvrtc *nvrtc);
/* Runs a first compile, which shows whether this NVRTC's files go through `headers` and overlays.
 * If not, compiles still work, but read the disk unseen. */
bool nvrtc_warm_up(struct nvrtc *nvrtc);
struct invocation_result nvrtc_run(struct arena *arena, const struct nvrtc *nvrtc,
                                   const struct invocation *invocation);
