/* Content hashes (XXH3), and random numbers that repeat from a seed. */
#pragma once

#include "base/error.h"

uint64_t hash_string(const char *string);
/* 128 bits, as 32 hexadecimal digits. */
const char *hash_hex(struct arena *arena, struct blob bytes);
/* As hash_hex of a file's content, read a piece at a time. NULL on failure or Ctrl-C. */
const char *hash_file(struct arena *arena, const char *path, struct error *err);

/* Advances `*state`, which may start as any value. */
uint64_t random_next(uint64_t *state);
void random_shuffle(uint64_t *state, size_t *items, size_t count);
