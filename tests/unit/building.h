/* Builds with this machine's real compilers, for the tests of runner/compile. */
#pragma once

#include "compile/toolchain.h"
#include "support.h"

/* A NULL-terminated list, in place. */
#define WORDS(...) strings_of((const char *[]){__VA_ARGS__, NULL})

/* Skips the test when the compiler is not installed. It stays open until the program ends. */
const struct compiler *building_compiler(const char *wanted);
/* A request for sm_90 whose source is "k.cu" in the test's folder. */
struct build_request building_request(const char *source);
struct build building_run_with(const char *compiler, struct build_request request);
/* With the default NVRTC. */
struct build building_run(struct build_request request);
/* As building_run, and asserts that the build succeeded. */
struct build building_succeed(struct build_request request);
/* The notes of a build, joined. */
const char *building_notes(struct build build);
