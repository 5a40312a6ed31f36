/* Made-up results for the tests of findings: a baseline, and a trial that a test then changes. */
#pragma once

#include "report/next_step.h"
#include "support.h"

struct scene {
    struct results *results;
    struct result *baseline, *trial; /* "release" and "other" */
};

/* Both are compiled for sm_90, to different code with equal figures. */
struct scene scene_compiled(void);
/* As scene_compiled, and both ran in 100 µs on a GPU with 132 multiprocessors. */
struct scene scene_timed(void);
void scene_add_flag(struct result *result, const char *flag);
void scene_make_same_code(struct scene scene);

/* The text of the finding that `rule` gives `result`, or NULL. */
const char *scene_finding(struct scene scene, const struct result *result, const char *rule);
#define assert_finding(scene, rule, part)                                                          \
    assert_contains(scene_finding(scene, (scene).trial, rule), part)
#define assert_silent(scene, rule) assert_null(scene_finding(scene, (scene).trial, rule))
