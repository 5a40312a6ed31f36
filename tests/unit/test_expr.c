#include "support.h"

#include "base/text.h"
#include "expr/evaluate.h"

static bool n_is_minus_7(void *context, const char *name, struct number *value, struct error *err) {
    *value = number_whole(text_equal(name, "i") ? *(int *)context : -7);
    return text_equal(name, "n") || text_equal(name, "i") || error_input(err, "no %s", name);
}

static int index_value = 5;
static const struct expr_names names = {n_is_minus_7, &index_value};

static const char *value_of(const char *text) {
    struct number value;
    const struct expr *expr = expr_parse(test_arena, text, &test_err);
    return expr && expr_evaluate(expr, &names, &value, &test_err) ? number_text(test_arena, value)
                                                                  : NULL;
}

static void expressions_have_their_values(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {"1 + 2 * 3 - 4", "3"},
        {"2**3**2", "512"},
        {"-2**2", "-4"},
        {"2**-1", "0.5"},
        {"1 << 4 + 1", "32"},
        {"8 / 2", "4"},
        {"7 / 2", "3.5"},
        {"n % 3", "2"},
        {"ceil_div(7, 2) + floor_div(n, 2)", "0"},
        {"ceil_div(1e6, 256)", "3907"},
        {"min(3, 1, 2) + max(1.5, 1)", "2.5"},
        {"not 1 < 0 and (0 or 2 >= 2)", "1"},
        {"0 and 1 / 0", "0"},
        {"1 != 1.0 || !true", "0"},
        {"010", "10"},
        {"0x100", "256"},
        {"1_000_000", "1000000"},
        {"1'000u", "1000"},
        {"1e6", "1000000"},
        {"2.0f", "2.0"},
        {".5e-1", "0.05"},
        {"0xFFFFFFFFFFFFFFFF", "18446744073709551615"},
        {"-9223372036854775808", "-9223372036854775808"},
        {"(-1)**99999999999", "-1"},
        {"2\xc2\xa0*\xc2\xa0n", "-14"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_succeeds(value_of(cases[i][0]));
        assert_string_equal(value_of(cases[i][0]), cases[i][1]);
    }
}

static void slips_are_named(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {"2^20", "write ** for a power"},
        {"1,5", "decimal mark"},
        {"2**64", "64 bits"},
        {"2**63 * -2", "64 bits"},
        {"99999999999999999999", "64 bits"},
        {"1 % 0", "division by zero"},
        {"1 << 64", "0 to 63"},
        {"1.5 << 1", "whole numbers"},
        {"1e308 * 10", "not a finite"},
        {"64k", "\"64k\" is not a number"},
        {"1 < 2 < 3", "do not chain"},
        {"n = 1", "=="},
        {"ceildiv(1, 2)", "did you mean \"ceil_div\""},
        {"ceil_div(1)", "two arguments"},
        {"(1", "ends too soon"},
        {"1 000", "unexpected \"000\""},
        {"$n", "without $"},
        {"m", "no m"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails_with(value_of(cases[i][0]), cases[i][1]);
}

static void depth_is_limited(UNUSED_STATE) {
    static const char *const nestings[] = {"(", "-", "1+", "2**", "not "};
    for (size_t i = 0; i < COUNT_OF(nestings); i++) {
        struct text deep = {test_arena};
        text_repeat(&deep, nestings[i], 100000);
        text_add(&deep, "1");
        assert_fails_with(value_of(text_string(&deep)), "limit of 64");
    }
}

static void specialising_keeps_the_value(UNUSED_STATE) {
    static const char *const cases[] = {"n**2 - i", "-i * (n + 0.25) / 2",
                                        "not i or min(i, n) << 1",
                                        "ceil_div(i, n) + i // n + i % n + (i <= n)"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = expr_specialise(test_arena, expr_parse(test_arena, cases[i], &test_err),
                                           &names, "i", &test_err);
        assert_contains(text, "i");
        assert_lacks(text, " n");
        assert_string_equal(value_of(text), value_of(cases[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(expressions_have_their_values), TEST(slips_are_named),
                                       TEST(depth_is_limited), TEST(specialising_keeps_the_value)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
