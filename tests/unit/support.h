/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* A test listed with TEST has a fresh arena and error, and an empty folder that is also the
 * current one. */
extern struct arena *test_arena;
extern struct error test_err;
extern const char *test_folder;

int test_begin(void **state);
int test_end(void **state);
#define TEST(function) cmocka_unit_test_setup_teardown(function, test_begin, test_end)
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define UNUSED_STATE void **state __attribute__((unused))

/* Writes a file under the test's folder, making folders as needed, and returns its path. */
const char *test_write(const char *name, const char *content);
struct blob test_blob(const char *string);

#define assert_contains(text, part) test_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) test_contains(text, part, false, __FILE__, __LINE__)
/* For a call that returns false or NULL and fills test_err. */
#define assert_succeeds(call) test_succeeded(call, __FILE__, __LINE__)
#define assert_fails_with(call, part)                                                              \
    (assert_false(call), test_contains(test_err.message, part, true, __FILE__, __LINE__))

/* In CI, a skip is a failure. */
#undef skip
#define skip() test_skip(__FILE__, __LINE__)

void test_skip(const char *file, int line);
void test_contains(const char *text, const char *part, bool wanted, const char *file, int line);
void test_succeeded(bool succeeded, const char *file, int line);
