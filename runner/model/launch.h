/* A trial with its arguments bound: resolved numbers, which are all that the GPU worker needs. */
#pragma once

#include "model/results.h"

enum compare { COMPARE_EACH, COMPARE_SUM, COMPARE_SORTED, COMPARE_OFF };
enum output { OUTPUT_IF_CHANGED, OUTPUT_ALWAYS, OUTPUT_NEVER };
enum contents_kind { CONTENTS_PATTERN, CONTENTS_LIST, CONTENTS_EXPRESSION, CONTENTS_FILE };

extern const char *const compare_names[];

/* What a buffer holds before each execution. */
struct contents {
    enum contents_kind kind;
    struct pattern pattern;
    struct blob list;       /* elements, repeated to the end */
    const char *expression; /* whose only name is i */
    const char *path, *file_hash;
    int64_t file_offset;
    enum scalar_type file_type;
    const char *origin; /* "e.yaml:4:9", for messages */
};

struct buffer {
    const char *name;
    const char *symbol; /* the variable that it fills, or NULL */
    enum scalar_type type;
    int64_t count;
    struct contents contents;
    enum output output;
    enum compare compare;
    struct record record; /* what the kernels take its bytes for, where that is a mixed struct */
    bool has_default_fill;
};

struct buffers {
    LIST_FIELDS(struct buffer);
};

struct shape {
    int64_t grid[3], block[3], shared;
    bool cooperative;
};

/* Where a buffer's address goes in an argument. */
struct pointer {
    int64_t at, buffer,
        buffer_offset; /* bytes into the argument; an index; bytes into the buffer */
};

struct argument {
    struct blob bytes;
    LIST(struct pointer) pointers;
};

struct step {
    enum step_kind kind;
    int64_t kernel; /* an index into the build's symbols */
    struct shape shape;
    LIST(struct argument) arguments;
    int64_t buffer, target; /* what a transfer moves, and where a copy goes */
    bool pageable;
};

/* Runs `step` once; or, when `span` is not 0, the next `span` entries `times` over. */
struct order_entry {
    int64_t step, span, times;
};

struct order {
    LIST_FIELDS(struct order_entry);
};

struct indexes {
    LIST_FIELDS(size_t);
};

struct launch {
    struct buffers buffers; /* that the steps and symbols use */
    LIST(struct step) steps;
    struct order order;
    enum launch_mode mode;
    enum warmth cache;
    bool host_timed; /* as a pipeline, whether or not it has several steps */
    /* The module's variables that a run may change or that have a fill. Only the latter are among
     * `buffers`, and have contents. */
    struct buffers variables;
    bool uses_heap; /* it can call malloc */
};

/* A fault that shows in one launch of four escapes this many less than once in a hundred times. */
enum { CHECKED_LAUNCHES = 17 };

/* How to judge a trial's outputs. */
struct check_rule {
    double rtol, atol;       /* NaN for the defaults */
    struct buffers expected; /* named for the buffers that they judge; none means the reference */
};

extern const struct layout buffer_layout, launch_layout, check_rule_layout;

size_t buffer_bytes(const struct buffer *buffer);
/* Whether it has floating-point numbers that nobody chose, none of which is negative. */
bool buffer_takes_signed_inputs(const struct buffer *buffer);
/* Equal for buffers of the same name, type, count and contents. */
const char *buffer_key(struct arena *arena, const struct buffer *buffer);
/* Equal for launches that do the same, given the same code. */
const char *launch_hash(struct arena *arena, const struct launch *launch);
/* The steps' indexes in the order that they run. */
struct indexes order_expand(struct arena *arena, struct order order);
