/* What each fuzz_*.c defines, and what they share. */
#pragma once

#include "base/error.h"

/* A NUL follows the input, as it does a file's content. */
void fuzz(struct arena *arena, struct blob input);

/* A promise that must hold for any input. */
#define REQUIRE(condition) require(condition, #condition)
void require(bool holds, const char *promise);
/* Passes `succeeded` on. A failure must come with a message. */
static inline bool explained(bool succeeded, struct error *err) {
    REQUIRE(succeeded || err->message[0]);
    err->message[0] = '\0';
    return succeeded;
}
/* Reads the bytes as a ready module, for GPUs of several ages. */
void read_module(struct arena *arena, struct blob module);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
