#include "support.h"

#include "bind/contents.h"
#include "gpu/tally.h"
#include "plan/data_file.h"

static void every_16_bit_float_survives_a_round_trip(UNUSED_STATE) {
    for (enum scalar_type type = SCALAR_F16; type <= SCALAR_BF16; type++)
        for (uint64_t bits = 0; bits < 1 << 16; bits++) {
            double value = element_to_double(type, bits);
            assert_int_equal(element_from_double(type, value), isnan(value) ? 0x7fff : bits);
        }
    assert_true(element_to_double(SCALAR_F16, 0x3c00) == 1);
    assert_true(element_to_double(SCALAR_F16, 0x8001) == -0x1p-24);
    assert_int_equal(element_from_double(SCALAR_F16, 1 + 0x1p-11), 0x3c00); /* a tie, to even */
    assert_int_equal(element_from_double(SCALAR_F16, 1 + 0x3p-11), 0x3c02);
    assert_int_equal(element_from_double(SCALAR_BF16, -1.5), 0xbfc0);
}

static void values_fit_their_types_or_are_refused(UNUSED_STATE) {
    uint64_t bits;
    assert_true(number_to_element(number_whole(-128), SCALAR_I8, &bits) && bits == 0x80);
    assert_true(number_to_element(number_real(1e6), SCALAR_I32, &bits) && bits == 1000000);
    assert_true(number_to_element(number_whole(UINT64_MAX), SCALAR_U64, &bits));
    assert_false(number_to_element(number_whole(128), SCALAR_I8, &bits));
    assert_false(number_to_element(number_whole(-1), SCALAR_U32, &bits));
    assert_false(number_to_element(number_real(2.5), SCALAR_I64, &bits));
    assert_false(number_to_element(number_whole(70000), SCALAR_F16, &bits));
}

static void random_reals_stay_in_range_and_agree_across_types(UNUSED_STATE) {
    double sum = 0;
    for (uint64_t i = 0; i < 100000; i++) {
        struct pattern pattern = {PATTERN_REALS, SCALAR_F64, 7, .high = 1};
        double exact = element_to_double(SCALAR_F64, pattern_at(&pattern, i));
        sum += exact;
        for (pattern.type = SCALAR_F16; pattern.type <= SCALAR_F32; pattern.type++) {
            double value = element_to_double(pattern.type, pattern_at(&pattern, i));
            assert_true(value >= 0 && value < 1);
            assert_true(fabs(value - exact) <= (pattern.type == SCALAR_F32 ? 0 : 0x1p-8));
        }
    }
    assert_true(fabs(sum / 100000 - 0.5) < 0.005);
}

static void a_permutation_has_every_index_once(UNUSED_STATE) {
    static const uint64_t counts[] = {1, 2, 5, 64, 1000, 4097};
    for (size_t at = 0; at < COUNT_OF(counts); at++) {
        uint64_t count = counts[at], fixed = 0;
        bool *seen = NEW_ARRAY(test_arena, bool, count);
        for (uint64_t i = 0; i < count; i++) {
            uint64_t index = pattern_permute(3, count, i);
            assert_true(index < count && !seen[index]);
            seen[index] = true;
            fixed += index == i;
        }
        assert_true(fixed < 10);
    }
}

static struct tally compared(enum scalar_type type, uint64_t got, uint64_t expected, double atol) {
    struct survey survey = {
        .got.type = type, .expected.type = type, .tolerance = {.atol = atol, .least_ulp = 1}};
    struct element element = {.got_bits = got,
                              .expected_bits = expected,
                              .got = element_to_double(type, got),
                              .expected = element_to_double(type, expected)};
    struct tally tally = {0};
    tally_element(&tally, &survey, 9, &element);
    return tally;
}

static void comparison_is_exact_for_integers_and_strict_about_nan(UNUSED_STATE) {
    uint64_t nan = element_from_double(SCALAR_F32, NAN),
             inf = element_from_double(SCALAR_F32, INFINITY);
    assert_int_equal(compared(SCALAR_U64, UINT64_MAX, UINT64_MAX - 1, 0).mismatches, 1);
    assert_int_equal(compared(SCALAR_U64, UINT64_MAX, 0, 5).mismatches, 1);
    assert_int_equal(compared(SCALAR_I8, 0xff, 1, 2).mismatches, 0);
    assert_int_equal(compared(SCALAR_F32, nan, nan, 0).different, 0);
    assert_int_equal(compared(SCALAR_F32, inf, inf, 0).different, 0);
    assert_int_equal(compared(SCALAR_F32, nan, 0, 1e30).first, 9);
    assert_int_equal(compared(SCALAR_F32, 0, inf, 1e30).mismatches, 1);
}

static void expressions_fill_by_index_and_name_a_misfit(UNUSED_STATE) {
    struct buffer buffer = {
        "x", .type = SCALAR_U8, .count = 100,
        .contents = {CONTENTS_EXPRESSION, .expression = "i * 3", .origin = "e:1:2"}};
    unsigned char out[10];
    assert_succeeds(contents_generate(&buffer, 10, 3, out, &test_err));
    assert_memory_equal(out, "\x1e\x21\x24", 3);
    assert_fails_with(contents_generate(&buffer, 80, 10, out, &test_err),
                      "e:1:2: filling \"x\": element 86 is 258, which does not fit u8");
}

static bool describe(const char *header, int64_t data_bytes, struct data_file *file) {
    struct text head = {test_arena};
    text_append(&head, (char[]){'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, (char)strlen(header), 0},
                10);
    text_add(&head, header);
    return data_file_describe(test_arena, "a.npy", text_blob(&head),
                              (int64_t)head.size + data_bytes, file, &test_err);
}

static void npy_headers_are_read_or_explained(UNUSED_STATE) {
    struct data_file file;
    assert_succeeds(
        describe("{'descr': '<f2', 'fortran_order': False, 'shape': (2, 3), }", 12, &file));
    assert_true(file.type == SCALAR_F16 && file.bytes == 12);
    assert_fails_with(describe("{'descr': '>f4', 'shape': (2,)}", 8, &file), "little-endian");
    assert_fails_with(describe("{'descr': '<i4', 'shape': (3,)}", 8, &file), "8 of its 12 bytes");
    assert_fails_with(
        describe("{'descr': '<i4', 'fortran_order': True, 'shape': (2, 2)}", 16, &file),
        "Fortran order");
    assert_fails_with(describe("{'descr': '<i4', 'shape': (9999999999, 9999999999)}", 8, &file),
                      "damaged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_16_bit_float_survives_a_round_trip),
        TEST(values_fit_their_types_or_are_refused),
        TEST(random_reals_stay_in_range_and_agree_across_types),
        TEST(a_permutation_has_every_index_once),
        TEST(comparison_is_exact_for_integers_and_strict_about_nan),
        TEST(expressions_fill_by_index_and_name_a_misfit),
        TEST(npy_headers_are_read_or_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
