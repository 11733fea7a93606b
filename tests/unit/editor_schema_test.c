#include "../support/testing.h"

#include "kontrak/contract/contract.h"
#include "kontrak/data/json.h"
#include "kontrak/schema/schema.h"
#include "kontrak/script/script.h"
#include "kontrak/steps/kinds.h"

#include <glob.h>
#include <string.h>

static struct violation violation;

static const struct value *generated(void)
{
    const struct value *tree;
    struct error err;

    assert_int_equal(contract_editor_schema(&tree, test_arena, step_shapes(test_arena, step_kinds), &err), 0);
    return tree;
}

static const struct schema *loaded(void)
{
    const struct schema *schema = NULL;
    struct error err;

    if (schema_load(&schema, schema_library_new(test_arena), generated(), &err) < 0)
        fail_msg("%s", error_render(test_arena, &err));
    return schema;
}

static void assert_fits(const struct schema *schema, const struct value *file, const char *name)
{
    if (schema_validate(&violation, test_arena, schema, file) != MATCH_YES)
        fail_msg("%s: %s", name, violation_describe(test_arena, &violation));
}

TEST(every_contract_of_the_project_fits)
{
    const struct schema *schema = loaded();
    glob_t found;

    assert_int_equal(glob("{scenarios/{examples,examples/*,presets},harness/demo,tests/e2e/contracts}/*.yaml",
                          GLOB_BRACE, NULL, &found),
                     0);
    assert_true(found.gl_pathc > 20);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_fits(schema, document_at(found.gl_pathv[i]), found.gl_pathv[i]);
    globfree(&found);
}

TEST(a_layer_need_not_be_a_whole_contract)
{
    static const char *const layers[] = {
        "",
        "base_url: https://staging.example",
        "operations: {pay: {success: 202}}",
        "receiver: {signature: {secret: other}}",
        "rate_limit: {limit: 5}",
        "rate_limit: {operation: null, request: {path: /a}}",
        "listen: {cert: a.pem}",
        "{auth: null, receiver: null, operations: {pay: null}, headers: {X-A: null}, preset: null}",
    };
    const struct schema *schema = loaded();

    for (size_t i = 0; i < COUNT_OF(layers); i++)
        assert_fits(schema, yaml(layers[i]), layers[i]);
}

/* Each text is a whole contract but for `kontrak` and `base_url`. `where` is NULL if it is right. */
static const struct {
    const char *text, *where;
} cases[] = {
    {"x-shared: {anything: [1]}", NULL},
    {"{vars: {n: 5}, limits: {duplicates: '${n}', timeout: '${n}s'}}", NULL},
    {"{vars: {p: stripe}, preset: '${p}'}", NULL},
    {"{vars: {a: {bearer: abcdef}}, auth: '${a}'}", NULL},
    {"{vars: {h: X-A}, headers: {'${h}': 1}}", NULL},
    {"limits: {duplicates: '5', timeout: 1.5, quiet: 0, settle: 250ms}", NULL},
    {"tls: {insecure: 'true'}", NULL},
    {"{name: 2024, idempotency: false}", NULL},
    {"errors: {code: [$.code, {header: X-Code}], invalid: [400, 4xx, '422'], schema: true}", NULL},
    {"errors: {when: {json: {$.a: {type: null}, $.b: [1], $.c: null}}}", NULL},
    {"operations: {pay: {request: {path: /a, json: null}}}", NULL},
    {"levels: {'trace.*': off}", NULL},
    {"base_urll: http://127.0.0.1", "$.base_urll"},
    {"limits: {x-note: 1}", "$.limits"},
    {"operations: {pay: {request: {path: /a, jsno: {}}}}", "$.operations.pay.request.jsno"},
    {"limits: 5", "$.limits"},
    {"limits: fast", "$.limits"},
    {"limits: {duplicates: many}", "$.limits.duplicates"},
    {"limits: {duplicates: 1}", "$.limits.duplicates"},
    {"limits: {duplicates: 2.5}", "$.limits.duplicates"},
    {"limits: {timeout: 5 seconds}", "$.limits.timeout"},
    {"limits: {timeout: 0}", "$.limits.timeout"},
    {"tls: {insecure: yes}", "$.tls.insecure"},
    {"secrets: {a: b}", "$.secrets"},
    {"secrets: [null]", "$.secrets[0]"},
    {"preset: strip", "$.preset"},
    {"idempotency: true", "$.idempotency"},
    {"request_id: id", "$.request_id"},
    {"listen: {public_url: 'ftp://127.0.0.1'}", "$.listen.public_url"},
    {"headers: {'X A': b}", "$.headers"},
    {"identities: {nobody: {bearer: abcdef}}", "$.identities"},
    {"errors: {invalid: 600}", "$.errors.invalid"},
    {"errors: {invalid: []}", "$.errors.invalid"},
    {"errors: {schema: 5}", "$.errors.schema"},
    {"errors: {when: {json: {$.a: {equal: 1}}}}", "equal"},
    {"auth: {}", "$.auth"},
    {"auth: {bearer: null}", "$.auth.bearer"},
    {"auth: {bearer: abcdef, basic: {user: a}}", "$.auth"},
    {"auth: {basic: {password: abcdef}}", "$.auth.basic"},
    {"operations: {pay: {request: {json: {}}}}", "$.operations.pay.request"},
    {"operations: {pay: {request: {path: a}}}", "$.operations.pay.request.path"},
    {"operations: {pay: {request: {path: /a, json: {}, body: b}}}", "$.operations.pay.request"},
    {"waivers: [{check: a}]", "$.waivers[0]"},
};

TEST(the_schema_and_the_loader_agree)
{
    const struct schema *schema = loaded();

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct value *file = value_clone(test_arena, yaml(cases[i].text));
        struct contract contract;
        struct error err;

        value_set(test_arena, file, "kontrak", value_integer(test_arena, 1));
        value_set(test_arena, file, "base_url", value_string(test_arena, "http://127.0.0.1"));

        struct contract_text text = {"test.yaml", bytes_of(json_text(test_arena, file))};
        bool loads =
            contract_load(&contract, test_arena, &(struct contract_sources){.first = &text}, &err) == 0;

        if (loads != !cases[i].where)
            fail_msg("%s: %s", cases[i].text, loads ? "the loader takes it" : err.cause);
        if (loads)
            assert_fits(schema, file, cases[i].text);
        else if (schema_validate(&violation, test_arena, schema, file) != MATCH_NO)
            fail_msg("%s: the schema takes it", cases[i].text);
        else
            assert_contains(violation_describe(test_arena, &violation), cases[i].where);
    }
}

TEST(a_key_has_its_description_default_and_choices)
{
    const struct value *schema = generated();
    const struct value *timeout = value_at(schema, "properties.limits.properties.timeout");

    assert_json(value_get(timeout, "description"), "\"The longest that one request takes.\"");
    assert_json(value_get(timeout, "default"), "\"10s\"");
    assert_contains(json_text(test_arena, value_at(schema, "properties.preset")),
                    "\"enum\":[\"ietf\",\"stripe\"");
    assert_true(value_has_text(value_at(schema, "definitions.signature_in_layer.properties.scheme.examples"),
                               yaml("github")));
}

/* PCRE2 takes these, so the tests above would not notice them. */
TEST(no_pattern_has_syntax_that_ecmascript_lacks)
{
    static const char *const foreign[] = {"\\\\A", "\\\\z", "\\\\Z", "\\\\h", "(?s",
                                          "(?i",   "(?>",   "[[:",   "++"};
    const char *text = json_text(test_arena, generated());

    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (strstr(text, foreign[i]))
            fail_msg("a pattern has %s", foreign[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_contract_of_the_project_fits),
        CASE(a_layer_need_not_be_a_whole_contract),
        CASE(the_schema_and_the_loader_agree),
        CASE(a_key_has_its_description_default_and_choices),
        CASE(no_pattern_has_syntax_that_ecmascript_lacks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
