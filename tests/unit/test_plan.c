#include "support.h"

#include <malloc.h>

#include "plan/pairing.h"
#include "plan/selection.h"
#include "plan/trial_key.h"

static struct plan *plan_with(const char *text, const char *const *overrides) {
    struct plan_reads reads;
    const struct experiment *experiment = experiment_parse(
        test_arena, "e.yaml", test_blob(arena_printf(test_arena, "%s\ncode: k\n", text)),
        strings_of(overrides), &test_err);
    return experiment
               ? plan_expand(test_arena, experiment, &device_assumed, NULL, &reads, &test_err)
               : NULL;
}

static struct plan *try_plan(const char *text) {
    return plan_with(text, (const char *[]){NULL});
}

static const struct trial *all_trials(const struct plan *plan) {
    assert_succeeds(plan);
    size_t count = plan ? plan->size : 0;
    struct trial *trials = NEW_ARRAY(test_arena, struct trial, count);
    for (size_t i = 0; i < count; i++)
        trials[i] = *plan_trial(test_arena, plan, i, &test_err);
    return trials;
}

static const struct trial *trials_of(const char *text) {
    return all_trials(try_plan(text));
}

/* "name" for each trial, or "name<baseline" when `paired`. */
static const char *names(const struct plan *plan, bool paired) {
    struct text out = {test_arena};
    const struct trial *trials = all_trials(plan);
    for (size_t i = 0; plan && i < plan->size; i++) {
        text_printf(&out, "%s%s", out.size ? " " : "", trials[i].name);
        if (paired)
            text_printf(&out, "<%s",
                        trials[i].baseline == NO_TRIAL ? "" : trials[trials[i].baseline].name);
    }
    return text_string(&out);
}

static const char *joined(struct strings strings) {
    return text_join(test_arena, strings, "|");
}

static void where_compares_words(UNUSED_STATE) {
    assert_string_equal(names(try_plan("sweep: {defines: {T: [float, long long], N: [1, 2]}}\n"
                                       "where: T != \"long long\" or N == 2"),
                              false),
                        "T=float/N=1 T=float/N=2 T=long long/N=2");
    assert_string_equal(
        names(try_plan("sweep: {params: {T: [float, double]}}\ndefines: {REAL: $T}\n"
                       "where: [T == 'double', not REAL == 'float']"),
              false),
        "T=double");
    assert_int_equal(
        trials_of("defines: {T: double}\nthreads: 256\nshared: 4 + 4 * (T == 'double')")
            ->settings.shared,
        8);
}

static void words_that_use_each_other_are_worked_out_once(UNUSED_STATE) {
    struct text text = {test_arena};
    text_add(&text, "where: W0 == '00'\ndefines:\n  W50: x\n");
    for (int i = 0; i < 50; i++)
        text_printf(&text, "  W%d: ${W%d == 'y'}${W%d == 'z'}\n", i, i + 1, i + 1);
    assert_string_equal(names(try_plan(text_string(&text)), false), "default");
}

static void variants_come_first_and_the_last_axis_turns_fastest(UNUSED_STATE) {
    assert_string_equal(
        names(
            try_plan("variants: {a: , b: -G}\nsweep: {block: [[8, 8], 32], defines: {N: [1, 2]}}\n"
                     "where: block_x * N != 64"),
            false),
        "a/block=8x8/N=1 a/block=8x8/N=2 a/block=32/N=1 b/block=8x8/N=1 b/block=8x8/N=2 "
        "b/block=32/N=1");
    assert_string_equal(names(try_plan(""), false), "default");
}

static void an_axis_that_a_variant_overrides_leaves_its_name(UNUSED_STATE) {
    assert_string_equal(
        names(try_plan("sweep: {defines: {N: [1, 2, 2]}}\nvariants:\n"
                       "  a:\n  b: {defines: {N: 9}}\n  c: {sweep: {defines: {N: [7]}}}"),
              false),
        "a/N=1 a/N=2 b c/N=7");
}

static void settings_merge_by_their_rules(UNUSED_STATE) {
    const struct trial *trials =
        trials_of("flags: -G\ndefines: {A: 1, B: 2, BARE: }\nthreads: 1000\nvariants:\n"
                  "  add: {flags: [-lineinfo], defines: {B: null, C: $A}, grid: 7}\n  none: "
                  "{flags: null, threads: null}\n  plain:");
    assert_string_equal(joined(trials[0].settings.flags), "-G|-lineinfo");
    assert_string_equal(pairs_join(test_arena, trials[0].settings.defines, " "), "A=1 BARE=1 C=1");
    assert_int_equal(trials[0].settings.grid[0], 7);
    assert_true(!trials[1].settings.flags.count && !trials[1].launches);
    assert_int_equal(trials[2].settings.grid[0], 4);
}

static void defines_may_be_true_or_false(UNUSED_STATE) {
    const struct trial *trials = trials_of("sweep: {defines: {ON: [true, false]}}\nwhere: not ON");
    assert_string_equal(pairs_join(test_arena, trials[0].settings.defines, " "), "ON=false");
}

static void lists_of_params_make_cases(UNUSED_STATE) {
    const struct trial *trials = trials_of("params: {total: n * m, n: [1e3, 2**4], m: [1, 2], T: "
                                           "[float]}\nkernel: k<$T, ${total + 1}>");
    assert_string_equal(pairs_join(test_arena, trials[1].case_params, " "), "n=1000 m=2 T=float");
    assert_string_equal(trials[3].settings.kernel, "k<float, 33>");
    assert_string_equal(trials[0].settings.kernel, "k<float, 1001>");
    assert_true(trials[3].case_index == 3 && trials[3].baseline == 3);
}

static void baselines_pair_along_their_axis(UNUSED_STATE) {
    static const char *const sweep =
        "variants: {a: , b: }\nsweep: {defines: {N: [1, 2]}}\nbaseline: ";
    static const char *const cases[][2] = {
        {"b/N=2", "a/N=1<b/N=2 a/N=2<b/N=2 b/N=1<b/N=2 b/N=2<b/N=2"},
        {"{variant: a}", "a/N=1<a/N=1 a/N=2<a/N=2 b/N=1<a/N=1 b/N=2<a/N=2"},
        {"a", "a/N=1<a/N=1 a/N=2<a/N=2 b/N=1<a/N=1 b/N=2<a/N=2"},
        {"{defines: {N: 2}}", "a/N=1<a/N=2 a/N=2<a/N=2 b/N=1<b/N=2 b/N=2<b/N=2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(
            names(try_plan(arena_printf(test_arena, "%s%s", sweep, cases[i][0])), true),
            cases[i][1]);
}

static void hand_typed_forms_read_as_clean_ones(UNUSED_STATE) {
    test_write("sub dir/k\xc3\xa9.cu", "");
    const struct trial *trials = trials_of(
        "\xef\xbb\xbfparams: {m: 010, n: ceil_div(1_000, 3)}\r\nthreads: [ceil_div(n, min(2, m)), "
        "1]\r\nblock: 1\r\n"
        "where: [m<n, n>m]\r\ndefines: {A: 010, B: 2**4, C: 2.0f, D: float *}\r\nvariants:\r\n"
        "  no: &base {kernel: k<float, pair<int, 8>>, arch: SM_90}\r\n"
        "  9.0: {<<: *base, arch: 9.0, source: sub dir\\k\xc3\xa9.cu}\r\n"
        "  f: [-gencode arch=compute_90,code=sm_90, -DT=unsigned int, '-Xptxas \"-v\"']\r\n");
    assert_string_equal(trials[0].name, "no");
    assert_int_equal(trials[0].settings.grid[0], 167);
    assert_string_equal(pairs_join(test_arena, trials[0].settings.defines, " "),
                        "A=10 B=16 C=2.0f D=float *");
    assert_string_equal(trials[1].settings.kernel, "k<float, pair<int, 8>>");
    assert_true(trials[0].request.arch.number == 90 && trials[1].request.arch.number == 90);
    assert_string_equal(trials[1].request.name, "k\xc3\xa9.cu");
    assert_string_equal(joined(trials[2].settings.flags),
                        "-gencode|arch=compute_90,code=sm_90|-DT=unsigned int|-Xptxas|-v");
}

static void utf16_and_latin1_read_as_utf8(UNUSED_STATE) {
    static const struct blob files[] = {{"\xff\xfen\0a\0m\0e\0:\0 \0\xe9\0", 16},
                                        {"\0n\0a\0m\0e\0:\0 \0\xe9", 14},
                                        {"name: \xe9", 7}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct experiment *experiment =
            experiment_parse(test_arena, "e", files[i], (struct strings){0}, &test_err);
        assert_string_equal(experiment ? experiment->name : test_err.message, "\xc3\xa9");
    }
}

static void set_reaches_params_sweeps_and_short_forms(UNUSED_STATE) {
    const char *text = "params: {n: 1}\nthreads: n\nsweep: {defines: {N: [1, 2]}, cache: [cold, "
                       "warm]}\nvariants: {a: -G}";
    struct plan *plan = plan_with(text, (const char *[]){"n=[2, 3]", "N=5", "cache=warm", "grid=n",
                                                         "variants.a.block=64", NULL});
    assert_string_equal(names(plan, false), "a/N=5/cache=warm a/N=5/cache=warm");
    const struct trial_settings *last = &all_trials(plan)[1].settings;
    assert_true(last->grid[0] == 3 && last->block[0] == 64 && last->flags.count == 1);
    assert_fails_with(plan_with(text, (const char *[]){"blokc=1", NULL}),
                      "--set blokc=1: \"blokc\" is not a setting");
}

static void steps_inherit_and_repeat(UNUSED_STATE) {
    const struct trial *trials = trials_of(
        "threads: 512\nbuffers: {x: 4, y: 4}\nvariants:\n  one: {kernel: a}\n"
        "  many: {steps: [a, {repeat: 2, block: 64, steps: [{kernel: b}, {copy: x, to: y}]}]}");
    struct indexes order = order_expand(test_arena, trials[1].order);
    assert_int_equal(order.count, 5);
    assert_memory_equal(order.items, ((size_t[]){0, 1, 2, 1, 2}), 5 * sizeof(size_t));
    assert_true(trials[1].steps.items[0].shape.grid[0] == 2 &&
                trials[1].steps.items[1].shape.grid[0] == 8);
    assert_true(trials[0].host_timed);
}

static void shards_cover_the_plan_and_run_their_own_baselines(UNUSED_STATE) {
    struct plan *plan = try_plan("variants: {a: , b: , c: , d: {check: {reference: c}}}");
    struct indexes first = {0}, second = {0};
    assert_succeeds(plan_select(test_arena, plan, &(struct selection){.shard = 1, .shards = 2},
                                &first, &test_err));
    assert_succeeds(plan_select(test_arena, plan, &(struct selection){.shard = 2, .shards = 2},
                                &second, &test_err));
    assert_true(first.count == 2 && second.count == 4);
    assert_memory_equal(first.items, ((size_t[]){0, 2}), 2 * sizeof(size_t));
}

static const char *const mistakes[][2] = {
    {"variants:\n  debug: {flgas: -G}",
     "e.yaml:2:11: unknown key \"flgas\" in variant \"debug\"; did you mean \"flags\"?"},
    {"block: 1\nblock: 2", "e.yaml:2:1: duplicate key \"block\"; it is already on line 1"},
    {"variants: {a: {buffers: {}}}", "it belongs at the top level"},
    {"source: k.cu", "\"source\" and \"code\" are alternatives"},
    {"cache: hot", "one of cold, warm"},
    {"arch: [sm_80, sm_90]", "put the list under \"sweep\""},
    {"arch: hopper", "e.yaml:1:7: \"hopper\" is not an architecture"},
    {"sweep: {TILE: [1]}", "defines: {TILE: [...]}"},
    {"params: {n:5}", "a space after the colon"},
    {"params: {a: 1,5}", "decimal mark"},
    {"params: {n: 1,000,000}", "thousands separator"},
    {"params:\n\tn: 1", "e.yaml:2:1: invalid YAML: found character that cannot start any token; "
                        "this line is indented with a tab"},
    {"variants: {a: {source: \"dir\\k.cu\"}}", "use single quotes"},
    {"variants: {a: {kernel: k<${N}>}}", "put quotes around"},
    {"params: {a: b, b: a + 1}", "depends on itself"},
    {"params: {size: 1}\nthreads: 2 * szie",
     "e.yaml:2:10: unknown name \"szie\"; did you mean \"size\"?"},
    {"params: {n: 2^3}\nthreads: n", "e.yaml:1:13: cannot read \"2^3\""},
    {"params: {n: 10}\ngrid: n / 4", "use ceil_div"},
    {"threads: 0", "at least 1"},
    {"block: [64, 32]", "limit of 1024"},
    {"grid: [1, 65536]", "limit of 65535"},
    {"params: {n: [1, 2]}\nvariants: {a: {params: {n: 3}}}", "makes cases"},
    {"params: {n: [1024, 2**10]}", "comes twice"},
    {"where: 0", "no trial satisfies"},
    {"defines: {T: float}\nwhere: T == float", "to test a word, write T == \"float\""},
    {"params: {T: float}\nflags: -DT=$T\nwhere: T == float",
     "to test a word, write T == \"float\""},
    {"defines: {T: float}\nwhere: T < 'float'", "a word in quotes goes after a name and =="},
    {"defines: {T: float}\nwhere: T == 'float", "a quote is not closed"},
    {"defines: {T: float}\nwhere: T == 'float' + 1", "a word has no arithmetic"},
    {"defines: {T: float}\nwhere: U == 'float'", "unknown name \"U\""},
    {"defines: {M: a, IS: M == 'a'}\nwhere: IS",
     "the define IS is \"M == 'a'\", which is not a number"},
    {"defines: {A: \"${A == 'x'}\"}", "deeper than the limit of 64"},
    {"variants: {release: }\nbaseline: relase", "did you mean \"release\""},
    {"variants: {a: }\nbaseline: {compiler: nvcc}", "is neither"},
    {"buffers: {x: {count: 4, fill: zeroes}}", "did you mean \"zeros\""},
    {"buffers: {x: {fill: iota}}", "needs a count"},
    {"buffers: {x: {fill: {file: no.npy}}}", "cannot read no.npy"},
    {"steps: [{kernel: k}]", "needs \"threads\" or \"grid\""},
    {"threads: 1\nsteps: [{kernel: k, repeat: 2}]", "{repeat: N, steps:"},
    {"measure: {timeout: 10}", "a time with its unit"},
    {"measure: {precision: 1}", "a percentage"},
    {"measure: {threshold: 0.5}", "a percentage"},
    {"block: [64, 128, 256]", "go under \"sweep\""},
    {"block: 16x16", "as a list"},
    {"block: dim3(16, 16)", "a shape is a list"},
    {"block: TILE", "cannot see the source's macros"},
    {"buffers: {x: 4 * sizeof(float)}", "count is of elements"},
    {"buffers: {x: {count: 4, fill: ones}}", "write fill: 1"},
    {"variants: {a: {flags: -G, -lineinfo}}", "with spaces between them"},
    {"defines: {W: 1}\nvariants: {a: -DW=4}", "e.yaml:2:15: W is also under \"defines\""},
    {"params: {n: 4}\ndefines: {W: n / 2}", "write $n for its value"},
    {"defines: {W: 2^3}", "exclusive or"},
    {"defines: {W: 1e6}", "write 1000000 for an integer"},
    {"check: {rtol: 1%}", "write 1% as 0.01"},
    {"```yaml", "remove the ``` lines"},
    {"name:\xc2\xa0x", "no-break space"},
    {"version: 2\nnewer: 1", "needs a later jitscope"},
    {"name: a\n---\nname: b", "second YAML document"},
    {"variants: {a: {module: e.ptx, flags: -G}}", "already compiled"},
};

static void mistakes_are_named_with_their_place(UNUSED_STATE) {
    test_write("e.ptx", "");
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_fails_with(try_plan(mistakes[i][0]), mistakes[i][1]);
}

static const char *axes_of_ten(int count) {
    struct text out = {test_arena};
    text_add(&out, "sweep:\n  defines:\n");
    for (int i = 0; i < count; i++)
        text_printf(&out, "    N%d: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\n", i);
    return text_string(&out);
}

static void limits_are_refused_by_name(UNUSED_STATE) {
    struct text deep = {test_arena}, bomb = {test_arena}, big = {test_arena};
    text_repeat(&deep, "[", 100000);
    assert_fails_with(try_plan(text_string(&deep)), "limit of 32 levels");
    text_add(&bomb, "a0: &a0 [x, x]\n");
    for (int i = 1; i < 25; i++)
        text_printf(&bomb, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_fails_with(try_plan(text_string(&bomb)), "limit of 100,000 nodes");
    assert_fails_with(try_plan("a: &a [*a]"), "a cycle");
    assert_fails_with(try_plan(axes_of_ten(5)), "limit of 10,000 trials");
    assert_fails_with(try_plan(axes_of_ten(7)), "limit of 1,000,000");
    assert_fails_with(
        try_plan("threads: 1\nsteps: [{repeat: 1e18, steps: [{repeat: 1000, steps: [k]}]}]"),
        "limit of 100,000 steps");
    text_repeat(&big, "# comment\n", 110000);
    assert_fails_with(experiment_read(test_arena, test_write("big.yaml", text_string(&big)),
                                      (struct strings){0}, &test_err),
                      "limit of 1.00 MiB");
}

static void a_trillion_points_are_read_and_paired_without_a_list(UNUSED_STATE) {
    const char *text =
        arena_printf(test_arena, "%swhere: N0 != 3\nbaseline: {N11: 0}\ncode: k", axes_of_ten(12));
    const struct experiment *experiment =
        experiment_parse(test_arena, "e.yaml", test_blob(text), (struct strings){0}, &test_err);
    const struct space *space =
        space_open(planning_create(test_arena, experiment, &device_assumed), &test_err);
    assert_true(space->size == 1e12);
    size_t ranks[12] = {9, 8, 7, [11] = 5};
    uint64_t point = space_point(space, 0, space->sweep.variants.items, ranks), baseline = 0;
    assert_int_equal(point, 987000000005);
    assert_int_equal(space_rank(space, point, 2), 7);
    const struct trial *trial = space_trial(test_arena, space, point, TRIAL_WHOLE, &test_err);
    assert_string_equal(pairs_get(trial->settings.defines, "N1"), "8");
    struct pairing pairing;
    assert_succeeds(pairing_open(space, &pairing, &test_err) &&
                    pairing_find(&pairing, point, &baseline, NULL, &test_err));
    assert_int_equal(baseline, 987000000000);
    point = 399999999990;
    assert_succeeds(space_seek(space, &point, 500000000000, &test_err));
    assert_int_equal(point, 400000000000);
}

static void baselines_are_found_by_names_that_hold_slashes(UNUSED_STATE) {
    assert_string_equal(
        names(try_plan("variants: {a/b: }\nsweep: {defines: {N: [8, 8/2], M: [1]}}\n"
                       "baseline: a/b/N=8/2/M=1"),
              true),
        "a/b/N=8/M=1<a/b/N=8/2/M=1 a/b/N=8/2/M=1<a/b/N=8/2/M=1");
}

static void a_baseline_that_where_leaves_out_is_none(UNUSED_STATE) {
    assert_string_equal(names(try_plan("sweep: {defines: {N: [1, 2], M: [1, 2]}}\n"
                                       "where: N + M != 3 or N == 2\nbaseline: {N: 1}"),
                              true),
                        "N=1/M=1<N=1/M=1 N=2/M=1<N=1/M=1 N=2/M=2<");
}

static const char *key_of(const char *text) {
    return trial_key(test_arena, trials_of(text));
}

static void keys_ignore_names_places_and_order(UNUSED_STATE) {
    assert_string_equal(
        key_of("defines: {A: 1, B: 2}\nbuffers: {x: 4, y: 8}\nthreads: 512\nargs: {p: x, q: y}"),
        key_of("buffers: {y: 2 * 4, x: 4}\nargs: {q: y, p: x}\n"
               "variants: {other: {grid: 2, defines: {B: 2}}}\nsweep: {defines: {A: [1]}}"));
}

static void keys_differ_with_what_a_trial_does(UNUSED_STATE) {
    static const char *const changes[] = {"",
                                          "flags: -G",
                                          "defines: {A: 1}",
                                          "params: {n: 1}",
                                          "params: {n: 2}",
                                          "arch: sm_80",
                                          "kernel: k",
                                          "block: 32",
                                          "shared: 4",
                                          "cache: warm",
                                          "launch: graph",
                                          "args: [x, 1]",
                                          "args: [1, x]",
                                          "args: [x + 1, 1]",
                                          "symbols: {s: 1}",
                                          "symbols: {s: 2}",
                                          "check: off",
                                          "steps: [{upload: x}]",
                                          "steps: [{download: x}]",
                                          "steps: [{repeat: 2, steps: [{upload: x}]}]"};
    struct strings keys = {0};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        const char *key =
            key_of(arena_printf(test_arena, "grid: 1\nbuffers: {x: 4}\n%s", changes[i]));
        assert_false(strings_contain(keys, key));
        LIST_ADD(test_arena, keys, key);
    }
}

/* Under AddressSanitizer, mallinfo2 sees nothing. */
static void a_plan_keeps_a_few_words_for_each_trial(UNUSED_STATE) {
    struct mallinfo2 before = mallinfo2();
    const struct plan *plan = try_plan(arena_printf(
        test_arena, "%sthreads: 64\nbuffers: {x: 4, y: 4}\nargs: [x, y]", axes_of_ten(4)));
    struct mallinfo2 after = mallinfo2();
    assert_true(plan && plan->size == 10000);
    assert_true(after.uordblks + after.hblkhd <= before.uordblks + before.hblkhd + 256 * 10000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_trillion_points_are_read_and_paired_without_a_list),
        TEST(baselines_are_found_by_names_that_hold_slashes),
        TEST(a_baseline_that_where_leaves_out_is_none),
        TEST(keys_ignore_names_places_and_order),
        TEST(keys_differ_with_what_a_trial_does),
        TEST(a_plan_keeps_a_few_words_for_each_trial),
        TEST(where_compares_words),
        TEST(words_that_use_each_other_are_worked_out_once),
        TEST(variants_come_first_and_the_last_axis_turns_fastest),
        TEST(an_axis_that_a_variant_overrides_leaves_its_name),
        TEST(settings_merge_by_their_rules),
        TEST(defines_may_be_true_or_false),
        TEST(lists_of_params_make_cases),
        TEST(baselines_pair_along_their_axis),
        TEST(hand_typed_forms_read_as_clean_ones),
        TEST(utf16_and_latin1_read_as_utf8),
        TEST(set_reaches_params_sweeps_and_short_forms),
        TEST(steps_inherit_and_repeat),
        TEST(shards_cover_the_plan_and_run_their_own_baselines),
        TEST(mistakes_are_named_with_their_place),
        TEST(limits_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
