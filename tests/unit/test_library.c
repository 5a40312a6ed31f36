#include "base/library.h"
#include "support.h"

static void missing_library_is_told_from_one_that_does_not_load(UNUSED_STATE) {
    assert_null(library_open("libjitscope-absent.so.1", &test_err));
    assert_int_equal(test_err.code, ERROR_NOT_FOUND);
    assert_null(library_open(test_write("libbroken.so", "not a library"), &test_err));
    assert_int_equal(test_err.code, ERROR_OTHER);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(missing_library_is_told_from_one_that_does_not_load)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
