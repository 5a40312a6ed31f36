#include "support.h"

#include <string.h>

#include "base/file.h"
#include "model/results.h"

/* The section whose heading names `object`, or NULL. */
static const char *section_of(const char *page, const char *object) {
    const char *name = arena_printf(test_arena, "`%s`", object);
    for (const char *at = page; (at = strstr(at, "\n## ")); at++) {
        const char *end = strstr(at + 1, "\n## ");
        if (strstr(arena_copy(test_arena, at, strcspn(at + 1, "\n") + 1), name))
            return end ? arena_copy(test_arena, at, (size_t)(end - at)) : at;
    }
    return NULL;
}

/* An object without a section of its own is described in its parent's. */
static void check_fields(const char *page, const char *section, const struct layout *layout) {
    for (const struct field *field = layout->fields; field < layout->fields + layout->count;
         field++) {
        const char *own = section_of(page, field->name);
        if (!strstr(section, arena_printf(test_arena, "`%s`", field->name)))
            fail_msg("docs/results.md lacks `%s` under%.60s", field->name, section);
        if (field->kind == FIELD_ENUM)
            for (const char *const *name = field->detail; *name; name++)
                assert_contains(section, arena_printf(test_arena, "`%s`", *name));
        else if (field->detail && layout != &startup_figures_layout)
            check_fields(page, own ? own : section, field->detail);
    }
}

static void every_field_and_choice_is_documented(UNUSED_STATE) {
    struct blob page;
    assert_succeeds(
        file_read(test_arena, SOURCE_ROOT "/docs/results.md", 1 << 20, &page, &test_err));
    check_fields(page.data, page.data, &results_layout);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_field_and_choice_is_documented),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
