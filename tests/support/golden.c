#include "golden.h"

#include "kontrak/base/kept.h"

#include <stdlib.h>

#define GOLDEN "tests/unit/golden/"

json_t *sample(const char *name)
{
    json_t *result = json_load_file(arena_printf(test_arena, GOLDEN "%s.json", name), 0, NULL);

    assert_non_null(result);
    return json_kept(test_arena, result);
}

void assert_golden(const char *name, const char *text)
{
    const char *path = arena_printf(test_arena, GOLDEN "%s", name);

    if (getenv("UPDATE_GOLDEN"))
        write_file(path, text);
    assert_string_equal(text, contents(path));
}

static void replace_under(json_t *parent, json_t *result, json_t *stranger,
                          void (*inspect)(const json_t *result))
{
    const char *key;
    json_t *child;
    size_t i;

    json_array_foreach (parent, i, child) {
        replace_under(json_incref(child), result, stranger, inspect);
        json_array_set(parent, i, stranger);
        inspect(result);
        json_array_set_new(parent, i, child);
    }
    json_object_foreach (parent, key, child) {
        replace_under(json_incref(child), result, stranger, inspect);
        json_object_set(parent, key, stranger);
        inspect(result);
        json_object_set_new(parent, key, child);
    }
}

void replace_each(json_t *result, json_t *stranger, void (*inspect)(const json_t *result))
{
    replace_under(result, result, stranger, inspect);
}
