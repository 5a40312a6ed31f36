#include <stdlib.h>

#include "base/unicode.h"
#include "report/diff_view.h"
#include "support.h"

static const char source[] = "int i = index();\nfloat x = in[i];\nout[i] = sinf(x);\n";

/* `code` has an instruction a line, each after its source line's number. */
static const struct listing *listing_of(const char *text, const char *code) {
    struct listing *listing = NEW(test_arena, struct listing);
    LIST_ADD(test_arena, listing->files, {"/home/k.cu", text});
    struct strings lines = text_split(test_arena, code, '\n');
    FOR_EACH (line, lines) {
        char *rest;
        int64_t number = strtol(*line, &rest, 10);
        LIST_ADD(test_arena, listing->sass, {rest + 1, 0, number});
    }
    return listing;
}

static struct diff compared(const char *left, const char *right) {
    const struct listing *listings[] = {listing_of(source, left), listing_of(source, right)};
    return diff_of(test_arena, listings, false);
}

static void renamed_registers_labels_and_addresses_are_not_differences(UNUSED_STATE) {
    static const char *const pairs[][2] = {
        {"1 FFMA R0, R1.reuse, UR4, -R2", "1 FFMA R10, R7, UR6, -R3"},
        {"1 @!P0 BRA .L_x_1", "0 .L_x_0:\n1 @!P3 BRA .L_x_22"},
        {"1 BSSY B0, .L_x_1", "1 BSSY B2, .L_x_2"},
        {"1 STL [R1], R2", "1 STL [R1+0x1c], R9"},
        {"1 LDC.64 R2, c[0x4][0x8]", "1 LDC.64 R4, c[0x4][0x20]"},
        {"0 one():\n1 RET.REL R2 one", "0 two():\n1 RET.REL R6 two"},
        {"1 @%p1 bra $L__BB0_2", "1 @%p12 bra $L__BB3_7"},
        {"1 ld.global.f32 %f1, [%rd4+8]", "1 ld.global.f32 %r20, [%rd11+8]"},
        {"1 S2R R0, SR_TID.X\n2 LDG.E R0, [R2]", "2 LDG.E R0, [R2]\n1 S2R R0, SR_TID.X"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        struct diff diff = compared(pairs[i][0], pairs[i][1]);
        if (diff.changes[DIFF_SAME] != diff.groups.count || diff.groups.count == 0)
            fail_msg("%s", pairs[i][0]);
    }
}

static void opcodes_values_signs_and_offsets_are_differences(UNUSED_STATE) {
    static const char *const pairs[][2] = {
        {"1 FMUL R0, R1, R2", "1 FMUL.FTZ R0, R1, R2"},
        {"1 FMUL R0, R1, 3", "1 FMUL R0, R1, 5"},
        {"1 FADD R0, R1, R2", "1 FADD R0, R1, -R2"},
        {"1 MOV R0, R1", "1 MOV R0, RZ"},
        {"1 @P0 EXIT", "1 @!P0 EXIT"},
        {"1 LDG.E R0, [R12+0x4]", "1 LDG.E R0, [R12+0x8]"},
        {"1 LDC R0, c[0x0][0x210]", "1 LDC R0, c[0x0][0x218]"},
        {"1 mov.u32 %r1, %tid.x", "1 mov.u32 %r1, %tid.y"},
        {"1 mov.u32 %r1, %envreg1", "1 mov.u32 %r1, %envreg2"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (compared(pairs[i][0], pairs[i][1]).changes[DIFF_CHANGED] != 1)
            fail_msg("%s", pairs[i][0]);
    assert_int_equal(compared("1 A\n1 B", "1 B\n1 A").changes[DIFF_REORDERED], 1);
}

static void lines_of_different_sources_pair_by_their_text(UNUSED_STATE) {
    const struct listing *listings[] = {
        listing_of(source, "1 S2R\n2 LDG\n3 STG"),
        listing_of("// new\n  int i = index();\nfloat x = 1;\nout[i] = sinf(x);",
                   "2 S2R\n3 MOV\n4 STG")};
    struct diff diff = diff_of(test_arena, listings, false);
    static const int64_t lines[][2] = {{1, 2}, {2, 0}, {0, 3}, {3, 4}};
    assert_int_equal(diff.groups.count, COUNT_OF(lines));
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_memory_equal(diff.groups.items[i].lines, lines[i], sizeof lines[i]);
    assert_int_equal(diff.changes[DIFF_SAME], 2);
}

static void lines_are_set_aside_when_one_side_has_none(UNUSED_STATE) {
    struct diff diff = compared("0 k():\n2 LDG\n1 S2R", "0 k():\n0 LDG\n0 S2R");
    assert_int_equal(diff.groups.count, 1);
    assert_int_equal(diff.changes[DIFF_SAME], 1);
}

static void a_long_kernel_without_lines_stays_aligned(UNUSED_STATE) {
    struct text left = {.arena = test_arena}, right = {.arena = test_arena};
    for (int i = 0; i < 5000; i++) {
        text_printf(&left, "0 MOV R0, %d\n", i);
        text_printf(&right, "0 MOV R1, %d\n%s", i, i % 100 ? "" : "0 NOP\n");
    }
    text_add(&left, "0 EXIT");
    text_add(&right, "0 EXIT");
    struct diff diff = compared(text_string(&left), text_string(&right));
    size_t differing = 0;
    FOR_EACH (row, diff.groups.items->rows)
        differing += row->differs;
    assert_int_equal(differing, 50);
    assert_int_equal(diff.groups.items->rows.count, 5051);
    assert_int_equal(diff.opcodes.count, 1);
    assert_int_equal(diff.opcodes.items->counts[1], 50);
}

static const struct result *trial(const char *name, const char *hash) {
    struct result *result = layout_new(test_arena, &result_layout);
    result->variant = name;
    result->code = layout_new(test_arena, &code_layout);
    result->code->hash = hash;
    result->code->arch = "sm_90";
    return result;
}

static const char *drawn(const char *left, const char *right, size_t columns, const char *hash) {
    struct diff diff = compared(left, right);
    const struct result *results[] = {trial("exact", "1"), trial("fa\033[2Jst", hash)};
    struct blob text =
        diff_draw(test_arena, (struct diff_view){"k", .columns = columns}, results, &diff);
    return arena_copy(test_arena, text.data, text.size);
}

static const char exact[] = "1 S2R R0\n3 FFMA R1\n3 FFMA R2\n3 STG R2";
static const char fast[] = "1 S2R R4\n3 MUFU.SIN R1\n3 STG R1";

static void a_pipe_and_a_narrow_terminal_get_the_unified_form(UNUSED_STATE) {
    for (size_t columns = 0; columns <= 80; columns += 80) {
        const char *text = drawn(exact, fast, columns, "2");
        assert_contains(text, "new: MUFU.SIN×1\ngone: FFMA×2\n");
        assert_contains(text, "--- exact\n+++ fa\\x1b[2Jst\n"
                              "@@ k.cu:1  int i = index();  (1, the same)\n"
                              "@@ k.cu:3  out[i] = sinf(x);  (3 → 2)\n"
                              "-  FFMA R1\n-  FFMA R2\n+  MUFU.SIN R1\n   STG R2\n");
        assert_lacks(text, "\033");
    }
}

static void a_wide_terminal_gets_two_columns_that_fit_it(UNUSED_STATE) {
    const char *wide = arena_printf(test_arena, "%s\n3 MOV %060d1", fast, 0);
    const char *text = drawn(exact, wide, 100, "2");
    assert_contains(text, arena_printf(test_arena, "%-48s |   MUFU.SIN R1\n%-48s <\n", "  FFMA R1",
                                       "  FFMA R2"));
    assert_contains(text, "0001\n");
    struct strings lines = text_split(test_arena, text, '\n');
    FOR_EACH (line, lines)
        assert_true(unicode_width(*line) <= 100);
}

static void a_terminal_folds_a_long_removal_and_a_pipe_does_not(UNUSED_STATE) {
    struct text left = {.arena = test_arena};
    text_repeat(&left, "3 FFMA R1\n", 100);
    text_add(&left, "3 STG R2");
    assert_contains(drawn(text_string(&left), fast, 100, "2"), "... 91 more removed");
    assert_lacks(drawn(text_string(&left), fast, 0, "2"), "more removed");
}

static void only_equal_hashes_are_called_the_same_code(UNUSED_STATE) {
    assert_contains(drawn(exact, exact, 0, "1"), "The machine code is the same.");
    assert_contains(drawn(exact, exact, 0, "2"), "but the machine code is not");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(renamed_registers_labels_and_addresses_are_not_differences),
        TEST(opcodes_values_signs_and_offsets_are_differences),
        TEST(lines_of_different_sources_pair_by_their_text),
        TEST(lines_are_set_aside_when_one_side_has_none),
        TEST(a_long_kernel_without_lines_stays_aligned),
        TEST(a_pipe_and_a_narrow_terminal_get_the_unified_form),
        TEST(a_wide_terminal_gets_two_columns_that_fit_it),
        TEST(a_terminal_folds_a_long_removal_and_a_pipe_does_not),
        TEST(only_equal_hashes_are_called_the_same_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
