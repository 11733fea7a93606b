/* The JSON Schema Test Suite and real OpenAPI documents, where they are at hand. */
#include "../support/testing.h"

#include "kontrak/schema/schema.h"

#include <glob.h>
#include <string.h>

struct tally {
    size_t right, wrong, remote;
};

static void free_paths(void *paths)
{
    globfree(paths);
}

static const glob_t *files_or_skip(const char *folder)
{
    glob_t *paths = ARENA_NEW(test_arena, glob_t);

    skip_without(folder);
    assert_int_equal(glob(arena_printf(test_arena, "%s/*.json", folder), 0, NULL, paths), 0);
    arena_defer(test_arena, free_paths, paths);
    return paths;
}

static void run_group(struct tally *tally, const char *path, const struct value *group)
{
    struct schema_library *library = schema_library_new(test_arena);
    const char *dialect = value_text(value_at(group, "schema.$schema"));
    const struct schema *schema;
    struct violation violation;
    struct error err;

    schema_library_ignore_formats(library);

    bool is_loaded = schema_load(&schema, library, value_get(group, "schema"), &err) == 0;

    if ((!is_loaded && strstr(err.cause, "is remote")) || (dialect && strstr(dialect, "localhost"))) {
        tally->remote += value_count(value_get(group, "tests"));
        print_message("remote: %s: %s\n", path, value_text(value_get(group, "description")));
        return;
    }
    FOR_ITEMS (example, value_get(group, "tests")) {
        enum match wanted = value_is_true(value_get(example, "valid")) ? MATCH_YES : MATCH_NO;

        if (is_loaded &&
            schema_validate(&violation, test_arena, schema, value_get(example, "data")) == wanted) {
            tally->right++;
            continue;
        }
        tally->wrong++;
        print_message("wrong: %s: %s: %s\n", path, value_text(value_get(group, "description")),
                      is_loaded ? value_text(value_get(example, "description")) : err.cause);
    }
}

TEST(the_test_suite_passes)
{
    const glob_t *paths = files_or_skip("../shared/suites/json-schema");
    struct tally tally = {0};

    for (size_t i = 0; i < paths->gl_pathc; i++)
        FOR_ITEMS (group, document_at(paths->gl_pathv[i]))
            run_group(&tally, paths->gl_pathv[i], group);
    print_message("%zu right, %zu wrong, %zu need a remote document\n", tally.right, tally.wrong,
                  tally.remote);
    assert_int_equal(tally.wrong, 0);
    assert_true(tally.right > 10 * tally.remote);
}

TEST(every_schema_of_real_documents_loads)
{
    const glob_t *paths = files_or_skip("../shared/suites/openapi");

    for (size_t i = 0; i < paths->gl_pathc; i++) {
        const struct value *schemas = value_at(document_at(paths->gl_pathv[i]), "components.schemas");
        struct schema_library *library = schema_library_new(test_arena);
        const struct schema *schema;
        struct error err;

        assert_true(value_count(schemas) > 0);
        FOR_MEMBERS (member, schemas) {
            const char *name =
                arena_printf(test_arena, "%s#/components/schemas/%s", paths->gl_pathv[i], member->key->text);

            if (schema_load(&schema, library, value_string(test_arena, name), &err) < 0)
                fail_msg("%s", error_render(test_arena, &err));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(the_test_suite_passes),
                                       CASE(every_schema_of_real_documents_loads)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
