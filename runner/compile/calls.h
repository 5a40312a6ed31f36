/* The steps of a build that only a host library takes. */
#pragma once

#include "compile/compilation.h"

/* Before the compile: fails for a call or kernel that is not one name. */
bool calls_check_names(const struct build_request *request, struct error *err);
/* Whether a library's log shows that one of its sources uses device code of another. */
bool calls_need_device_link(const char *log);
/* Fills `err` and returns true when the compile failed for a call's name, or at the host's link. */
bool calls_explain_failure(const struct compilation *compilation, struct error *err);
/* Fills in what the library holds. `of_kernels` is the signature build of the request's kernels. */
bool calls_inspect(const struct compilation *compilation, const struct build *of_kernels,
                   struct error *err);
