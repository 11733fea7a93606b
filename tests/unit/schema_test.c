#include "../support/testing.h"

#include "kontrak/data/number.h"
#include "kontrak/schema/schema.h"

static struct violation violation;

static const struct schema *load(const char *text)
{
    const struct schema *schema = NULL;
    struct error err;

    if (schema_load(&schema, schema_library_new(test_arena), yaml(text), &err) < 0)
        fail_msg("%s", error_render(test_arena, &err));
    return schema;
}

static enum match judge(const char *schema, const char *value)
{
    return schema_validate(&violation, test_arena, load(schema), yaml(value));
}

static void assert_refused(const char *text, const char *message)
{
    struct schema_library *library = schema_library_new(test_arena);
    const struct schema *schema;
    struct error err;

    assert_int_equal(schema_load(&schema, library, yaml(text), &err), -1);
    assert_contains(error_render(test_arena, &err), message);
}

TEST(formats_are_asserted)
{
    static const char *const cases[][3] = {
        {"date-time", "2024-02-29T23:59:60Z", "2023-02-29T10:00:00Z"},
        {"date-time", "2026-01-01t10:00:00.5+07:00", "2026-01-01 10:00:00"},
        {"date", "2000-02-29", "2026-04-31"},
        {"time", "06:59:60+07:00", "12:00:60Z"},
        {"duration", "P1Y2MT3H", "P1W2D"},
        {"uuid", "0b7f4c1e-52aa-4d09-9c3E-7d1f20a6b844", "0b7f4c1e52aa4d099c3e7d1f20a6b844"},
        {"email", "a.b+c@pay.example", "a..b@pay.example"},
        {"email", "\"a b\"@[IPv6:::1]", "a@[IPv6:1::2::3]"},
        {"uri", "https://u@[::1]:8/a%20b?c=d#e", "https://pay.example/a b"},
        {"uri", "urn:pay:7", "/payments/7"},
        {"ipv4", "192.0.2.255", "192.0.2.01"},
        {"ipv6", "::ffff:192.0.2.1", "1:2:3:4:5:6:7"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct schema *schema = load(arena_printf(test_arena, "format: %s", cases[i][0]));

        for (size_t bad = 0; bad < 2; bad++)
            if (schema_validate(&violation, test_arena, schema,
                                value_string(test_arena, cases[i][1 + bad])) != (bad ? MATCH_NO : MATCH_YES))
                fail_msg("%s is misjudged", cases[i][1 + bad]);
    }
    assert_int_equal(judge("format: int64", "x"), MATCH_YES);
}

TEST(numbers_keep_their_digits)
{
    assert_true(number_is_multiple("19.99", "0.01"));
    assert_true(number_is_multiple("1e400", "0.0625"));
    assert_false(number_is_multiple("1e400", "3"));
    assert_false(number_is_multiple("9007199254740993", "2"));
    assert_false(number_is_multiple("0.015", "0.01"));
    assert_int_equal(judge("maximum: 9007199254740992", "9007199254740993"), MATCH_NO);
    assert_int_equal(judge("uniqueItems: true", "[{a: 10, b: 2}, 1, {b: 2, a: 1.0e1}]"), MATCH_NO);
}

TEST(a_violation_names_both_places)
{
    assert_int_equal(judge("properties: {a/b: {items: {minimum: 2}}}", "a/b: [2, 1]"), MATCH_NO);
    assert_string_equal(violation_describe(test_arena, &violation),
                        "$['a/b'][1]: expected at least 2, got 1 "
                        "(\"minimum\" at test.yaml#/properties/a~1b/items/minimum)");
    assert_int_equal(
        judge("{allOf: [{properties: {a: true}}], unevaluatedProperties: false}", "{a: 1, b: 2}"), MATCH_NO);
    assert_string_equal(violation.where, "$.b");
    assert_string_equal(violation.keyword, "unevaluatedProperties");
}

TEST(faults_are_placed)
{
    assert_refused("$ref: '#/$defs/a'", "test.yaml:1:7: \"#/$defs/a\" points at nothing");
    assert_refused("$ref: '#a'", "test.yaml:1:7: there is no $anchor");
    assert_refused("$ref: urn:pay:order", "test.yaml:1:7: urn:pay:order is remote");
    assert_refused("$ref: no-such-file.json", "test.yaml:1:7: cannot read");
    assert_refused("pattern: '('", "test.yaml:1:10: bad regular expression");
    assert_refused("items: {type: text}", "test.yaml:1:15: \"type\" in a schema must be");
    assert_refused("exclusiveMinimum: true", "must be a number");
    assert_refused("anyOf: [{$ref: '#'}]", "test.yaml:1:16: this $ref is in a loop");
    assert_int_equal(judge("$defs: {unused: {pattern: '('}}", "1"), MATCH_YES);
}

TEST(openapi_3_0_has_its_own_words)
{
    const char *file = write_file(in_new_folder("schema.yaml"),
                                  "{openapi: 3.0.3, components: {schemas: {Amount: "
                                  "{type: number, nullable: true, minimum: 0, exclusiveMinimum: true}}}}");
    const char *amount = arena_printf(test_arena, "%s#/components/schemas/Amount", file);

    assert_int_equal(judge(amount, "null"), MATCH_YES);
    assert_int_equal(judge(amount, "0"), MATCH_NO);
    assert_int_equal(judge(amount, "0.1"), MATCH_YES);
    assert_int_equal(judge("{type: number, nullable: true}", "null"), MATCH_NO);
    assert_refused(file, "is not a schema");
    assert_refused(arena_printf(test_arena, "%s#/components/schemas", file), "is not a schema");
}

TEST(a_file_is_read_once)
{
    struct schema_library *library = schema_library_new(test_arena);
    const struct value *file = yaml(write_file(in_new_folder("schema.yaml"), "type: object"));
    const struct schema *first, *second;
    struct error err;

    assert_int_equal(schema_load(&first, library, file, &err), 0);
    assert_int_equal(schema_load(&second, library, file, &err), 0);
    assert_ptr_equal(first, second);
}

TEST(past_the_limits_nothing_is_known)
{
    struct buffer chain = buffer_new(test_arena);
    const char *deep = "1";

    for (int i = 0; i < 120; i++)
        deep = arena_printf(test_arena, "[%s]", deep);
    assert_int_equal(judge("items: {$ref: '#'}", deep), MATCH_YES);
    assert_int_equal(judge("allOf: [{items: {$ref: '#'}}, {items: {$ref: '#'}}]", deep), MATCH_UNKNOWN);
    buffer_add_string(&chain, "not: {$ref: '#/$defs/d0'}\n$defs:\n  d40: {items: {$ref: '#/$defs/d0'}}\n");
    for (int i = 0; i < 40; i++)
        buffer_printf(&chain, "  d%d: {$ref: '#/$defs/d%d'}\n", i, i + 1);
    assert_int_equal(judge(chain.data, deep), MATCH_UNKNOWN);
    assert_contains(violation.actual, "too deeply");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(formats_are_asserted),
        CASE(numbers_keep_their_digits),
        CASE(a_violation_names_both_places),
        CASE(faults_are_placed),
        CASE(openapi_3_0_has_its_own_words),
        CASE(a_file_is_read_once),
        CASE(past_the_limits_nothing_is_known),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
