#include "scene.h"

static void add_trial(struct results *results, const char *name) {
    struct result *result = LIST_PUSH(test_arena, results->results);
    layout_clear(&result_layout, result);
    result->variant = name;
    result->status = STATUS_COMPILED;
    result->settings = (struct trial_settings){
        .source_hash = "k", .arch = "sm_90", .block = {256, 1, 1}, .grid = {4096, 1, 1}};
    result->compile = layout_new(test_arena, &compile_figures_layout);
    result->compile->compiler = "nvrtc-13.0";
    result->code = NEW(test_arena, struct code);
    *result->code = (struct code){name, "sm_90", .registers = 32, .instructions = 100};
    result->code->mix = NEW(test_arena, struct mix);
    *result->code->mix = (struct mix){.fp32 = 10, .fma = 4, .loads.b32 = 8, .stores.b32 = 4};
    result->code->occupancy = NEW(test_arena, struct occupancy);
    *result->code->occupancy = (struct occupancy){1, 8, "threads"};
}

struct scene scene_compiled(void) {
    struct results *results = layout_new(test_arena, &results_layout);
    results->experiment.path = "e.yaml";
    results->experiment.threshold = 0.02;
    add_trial(results, "release");
    add_trial(results, "other");
    struct scene scene = {results, &results->results.items[0], &results->results.items[1]};
    scene.baseline->is_baseline = true;
    scene.trial->versus = layout_new(test_arena, &versus_layout);
    scene.trial->versus->baseline = "release";
    scene.trial->versus->same_launch = true;
    return scene;
}

struct scene scene_timed(void) {
    struct scene scene = scene_compiled();
    scene.results->environment.gpu = layout_copy(test_arena, &device_layout, &device_assumed);
    FOR_EACH (result, scene.results->results) {
        result->status = STATUS_OK;
        result->load = NEW(test_arena, struct load_figures);
        *result->load = (struct load_figures){.ns = 100e3, .lookup_ns = 24e3};
        result->run = layout_new(test_arena, &run_figures_layout);
        result->run->ns = result->run->ci_ns[0] = result->run->ci_ns[1] = 100e3;
    }
    scene.trial->versus->ratio = 1;
    scene.trial->versus->verdict = VERDICT_SAME;
    return scene;
}

void scene_add_flag(struct result *result, const char *flag) {
    LIST_ADD(test_arena, result->settings.flags, flag);
    LIST_ADD(test_arena, result->compile->options, flag);
}

void scene_make_same_code(struct scene scene) {
    scene.trial->code->hash = scene.baseline->code->hash;
    scene.trial->versus->same_code = true;
}

const char *scene_finding(struct scene scene, const struct result *result, const char *rule) {
    findings_add(test_arena, scene.results, next_step_command);
    FOR_EACH (finding, result->findings)
        if (text_equal(finding->rule, rule))
            return finding->text;
    return NULL;
}
