/* Files of elements: NumPy's .npy, or raw. */
#pragma once

#include "model/trial.h"

/* Reads what the file holds, but not its elements. */
bool data_file_open(struct arena *arena, const char *path, struct data_file *file,
                    struct error *err);
/* As data_file_open, from the first bytes of a file of `file_bytes`. */
bool data_file_describe(struct arena *arena, const char *path, struct blob head, int64_t file_bytes,
                        struct data_file *file, struct error *err);
/* Fails, at `place`, when the file is text and elements of `type` cannot be meant to hold it. */
bool data_file_suits(const struct data_file *file, enum scalar_type type, const struct place *place,
                     struct error *err);
