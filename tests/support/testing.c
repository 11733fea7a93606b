#include "testing.h"

#include "kontrak/data/document.h"
#include "kontrak/data/json.h"

#include <string.h>

struct arena *test_arena;

int test_begin(void **state)
{
    (void)state;
    test_arena = arena_new();
    return 0;
}

int test_end(void **state)
{
    (void)state;
    arena_free(test_arena);
    return 0;
}

const struct value *yaml(const char *text)
{
    const struct value *value = NULL;
    struct error err;

    if (document_parse(&value, test_arena, "test.yaml", bytes_of(text), &err) < 0)
        fail_msg("%s", error_render(test_arena, &err));
    return value;
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text ? text : "(null)");
}

void assert_json(const struct value *value, const char *expected)
{
    assert_string_equal(json_describe(test_arena, value), expected);
}
