#include "../support/testing.h"

#include "kontrak/base/embedded.h"
#include "kontrak/contract/contract.h"
#include "kontrak/data/json.h"
#include "kontrak/engine/plan.h"

#include <stdlib.h>
#include <string.h>

/* Each case is the file over this one. */
static const char base[] = "kontrak: 1\n"
                           "base_url: http://127.0.0.1:9\n"
                           "x-note: anything\n"
                           "vars: {shop: a, count: '3', path: \"/shops/${shop}\"}\n"
                           "auth: {bearer: \"${env.KONTRAK_TEST_TOKEN}\"}\n"
                           "idempotency: {ttl: 1h, mismatch: {status: 409, json: {$.a: 1}}}\n"
                           "operations:\n"
                           "  pay:\n"
                           "    request: {path: /pay, json: {ref: \"${ref}\", amount: 10.00}}\n"
                           "checks: [{id: first, steps: [{send: {path: /}, expect: {status: 200}}]}]\n";

#define PAY(keys) "operations:\n  pay:\n    " keys
#define STEP(keys) "checks:\n- id: mine\n  steps:\n  - send: {path: /}\n    " keys
#define EXPECTING(keys) STEP(keys "\n    expect: {status: 200}")
#define RECEIVER(keys)                                                                                       \
    "receiver:\n  " keys "\n  path: /hook\n  signature: {scheme: github, secret: hunter2}\n"
#define EVENT "\n  event: {json: {id: \"${event_id}\"}}"

static const char *over;
static struct contract contract;

static int set_up(void **state)
{
    (void)state;
    return setenv("KONTRAK_TEST_TOKEN", "t-${shop}", 1);
}

/* The error as it is shown, or NULL. */
static const char *load_with(const char *text, struct contract_sources sources)
{
    struct error err;

    over = write_file(in_new_folder("over.yaml"), text);
    sources.paths = &over;
    sources.path_count = 1;
    int rc = contract_load(&contract, test_arena, &sources, &err);

    if (rc == 0)
        rc = plan_make(&(struct plan){0}, test_arena, &contract, &(struct selection){.allows_exec = true},
                       &err);
    return rc == 0 ? NULL : error_render(test_arena, &err);
}

static const char *load(const char *text)
{
    return load_with(
        text, (struct contract_sources){.first = &(struct contract_text){"base.yaml", bytes_of(base)}});
}

static void assert_loaded(const char *error)
{
    if (error)
        fail_msg("%s", error);
}

static const struct {
    const char *text, *at, *json;
} good[] = {
    {"", "limits.timeout", "\"10s\""},
    {"", "errors.when", "[\"4xx\",\"5xx\"]"},
    {"", "listen", "{\"address\":\"127.0.0.1:0\"}"},
    {"", "x-note", "nothing"},
    {"", "auth", "{\"bearer\":\"t-${shop}\"}"},
    {"", "vars.path", "\"/shops/a\""},
    {"", "operations.pay.request.json", "{\"ref\":\"${ref}\",\"amount\":10.00}"},
    {"", "operations.pay.success", "\"2xx\""},
    {"", "operations.pay.id", "\"$.id\""},
    {"", "operations.pay.idempotency.ttl", "\"1h\""},
    {"", "operations.pay.idempotency.key", "{\"header\":\"Idempotency-Key\"}"},
    {"", "operations.pay.lifecycle", "nothing"},
    {"auth: {basic: {user: u}}", "auth", "{\"basic\":{\"user\":\"u\",\"password\":\"\"}}"},
    {"auth: null", "auth", "nothing"},
    {"operations: {pay: null}", "operations", "{}"},
    {"checks: null", "checks", "nothing"},
    {"sender: null", "sender", "nothing"},
    {"auth: {signature: {scheme: paddle, secret: k, list: null}}", "auth.signature.list", "null"},
    {"limits: {duplicates: \"${count}\"}", "limits.duplicates", "3"},
    {"tls: {insecure: 'true'}", "tls.insecure", "true"},
    {"errors: {not_found: '410'}", "errors.not_found", "410"},
    {"errors: {code: [$.code, {header: Code}]}", "errors.code", "[\"$.code\",{\"header\":\"Code\"}]"},
    {"idempotency: {mismatch: {status: 422}}", "idempotency.mismatch", "{\"status\":422}"},
    {"idempotency: {required: true}", "idempotency.ttl", "\"1h\""},
    {"idempotency: false", "idempotency", "nothing"},
    {"idempotency: false", "operations.pay.idempotency", "nothing"},
    {"idempotency: null", "idempotency.in_flight", "409"},
    {PAY("idempotency: false"), "operations.pay.idempotency", "nothing"},
    {PAY("idempotency: {ttl: null}"), "operations.pay.idempotency.ttl", "nothing"},
    {PAY("idempotency: {key: $.key}"), "operations.pay.idempotency.ttl", "\"1h\""},
    {PAY("request: {path: /new, json: {a: null}}"), "operations.pay.request",
     "{\"path\":\"/new\",\"json\":{\"a\":null}}"},
    {PAY("read: {path: \"${path}/${id}\"}"), "operations.pay.read.path", "\"${path}/${id}\""},
    {PAY("setup: [{path: /, capture: {c: $.c}}, {path: \"/${c.d}\"}]\n    cleanup: {command: [rm, "
         "\"${c}\"]}"),
     "operations.pay.cleanup.command", "[\"rm\",\"${c}\"]"},
    {"identities: {b: {bearer: b, vars: {only: 1}}}\n" PAY("read: {path: \"/${only}\", as: b}"),
     "identities.b.vars", "{\"only\":1}"},
    {"lifecycle: {initial: [a], transitions: {a: [b, c], b: [d]}}", "operations.pay.lifecycle.final",
     "[\"c\",\"d\"]"},
    {"lifecycle: {initial: [a], settles_within: 1s}\n" PAY("lifecycle: {initial: [z]}"),
     "operations.pay.lifecycle", "{\"initial\":[\"z\"],\"transitions\":{},\"final\":[\"z\"]}"},
    {"lifecycle: {initial: [a]}\n" PAY("lifecycle: false"), "operations.pay.lifecycle", "nothing"},
    {"rate_limit: {operation: pay, limit: 5, window: 1}", "rate_limit",
     "{\"operation\":\"pay\",\"limit\":5,\"window\":1,\"per\":\"global\",\"limited\":429}"},
    {RECEIVER(EVENT), "receiver.states", "{\"done\":{\"type\":\"done\",\"stored\":\"done\",\"vars\":{}}}"},
    {RECEIVER("states: {done: {stored: {gt: 1}, vars: {v: 1}}}\n  event: {form: {v: \"${v} ${occurred('%H', "
              "'+07:00')}\"}}"),
     "receiver.states.done", "{\"stored\":{\"gt\":1},\"vars\":{\"v\":1},\"type\":\"done\"}"},
};

TEST(merges_and_fills_in_defaults)
{
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_loaded(load(good[i].text));
        assert_json(value_at(contract.root, good[i].at), good[i].json);
    }
}

static const struct {
    const char *text, *error;
} bad[] = {
    {"- a", "1:1: a contract must be a mapping"},
    {"kontrak: 2", "1:10: kontrak must be 1"},
    {PAY("efects: null"), "3:5: unknown key \"efects\" in operations.pay; did you mean \"effects\"?"},
    {"headers: {A: ${ref}}", "1:15: inside {} or [], YAML needs quotes around a template"},
    {"preset: strpe", "did you mean \"stripe\""},
    {"auth: {oauth2: {client_id: a}}", "auth.oauth2 needs"},
    {STEP("expect: {schema: 5}"), "5:22: a schema must be a mapping"},
    {"operations: {new: {id: $.a}}", "1:19: operations.new needs \"request\""},
    {"operations: [a]", "1:13: operations must be a mapping"},
    {"base_url: ftp://127.0.0.1", "1:11: base_url must be a URL"},
    {"base_url: http://127.0.0.1:99999", "1:11: base_url must be a URL"},
    {"base_url: null\nrate_limit: null\nchecks: null",
     "base.yaml:9:15: operations.pay.request.path needs base_url"},
    {"limits: {timeout: 0s}", "1:19: limits.timeout must be a duration above zero"},
    {"limits: {settle: \"${shop}\"}", "1:18: limits.settle must be a duration"},
    {"limits: {max_requests: 1.5}", "1:24: limits.max_requests must be a whole number"},
    {"listen: {address: '127.0.0.1:65536'}", "1:19: listen.address must be a host and a port"},
    {"tls: {ca: none.pem}", "1:11: tls.ca must be the path of a file: cannot read /tmp/"},
    {"tls: {key: over.yaml}", "1:7: tls.key needs \"cert\""},
    {"errors: {invalid: [400, 4x]}", "1:25: errors.invalid[1] must be a status"},
    {"errors: {invalid: []}", "1:19: errors.invalid must not be empty"},
    {"errors: {conflict: {code: X}}", "1:21: errors.conflict.code needs errors.code"},
    {"request_id: X-Request-Id", "1:13: request_id must be a JSONPath"},
    {"request_id: {query: id}", "1:14: unknown key \"query\""},
    {"headers: {A B: c}", "1:11: a key of headers must be a header name"},
    {"headers: {A: \"b\\r\\n${ref}\"}", "1:14: headers.A must be text with no line break"},
    {"headers: {A: \"${ref}\\nb\"}", "1:14: headers.A must be text with no line break"},
    {"auth: {bearer: a, command: [b]}", "1:19: auth has both \"bearer\" and \"command\""},
    {"auth: {bearer: \"${env.KONTRAK_TEST_TOKN}\"}",
     "1:16: the environment variable KONTRAK_TEST_TOKN is not set; did you mean \"KONTRAK_TEST_TOKEN\"?"},
    {"identities: {nobody: {bearer: a}}", "1:14: a key of identities must be a name other than nobody"},
    {"vars: {a: \"${b}\", b: \"${a}\"}", "is made from itself"},
    {"name: ${ref}", "1:7: the variable \"ref\" is not set here"},
    {"name: ${PATH}", "1:7: the variable \"PATH\" is not set here; the environment's is ${env.PATH}"},
    {"name: a\n  preset: ietf", "2:9: a key cannot stand here; line it up"},
    {"name: ${shop", "1:7: a template is ${name}"},
    {PAY("read: {path: \"/${shpo}\"}"),
     "3:18: the variable \"shpo\" is not set here; did you mean \"shop\"?"},
    {PAY("read: {path: \"/${uid()}\"}"), "3:18: there is no function uid() here; did you mean \"uuid\"?"},
    {PAY("read: {path: \"/${uuid}\"}"), "3:18: uuid is written ${uuid()}"},
    {PAY("request: {path: \"/${id}\"}"), "3:21: the variable \"id\" is not set here"},
    {PAY("setup: [{path: \"/${c}\", capture: {c: $.c}}]"), "3:20: the variable \"c\" is not set here"},
    {"identities: {b: {bearer: b, vars: {only: 1}}}\n" PAY("read: {path: \"/${only}\"}"),
     "4:18: the variable \"only\" is not set"},
    {PAY("read: {path: \"v1/${id}\"}"), "3:18: operations.pay.read.path must be a path that starts with /"},
    {PAY("read: {method: GET}"), "3:11: operations.pay.read needs one of path or url"},
    {PAY("read: {path: /, method: 'G T'}"), "3:29: operations.pay.read.method must be an HTTP method"},
    {PAY("read: {path: /, json: 1, body: a}"), "3:30: operations.pay.read has both \"json\" and \"body\""},
    {PAY("read: {path: /, as: nobdy}"),
     "3:25: \"nobdy\" is not one of the identities, or nobody; did you mean"},
    {PAY("update: {path: \"/${version}\"}"), "3:5: operations.pay.update uses ${version}"},
    {PAY("effects: {path: /}"),
     "3:14: operations.pay.effects needs one of count, items, value or dependency"},
    {PAY("effects: {command: [a], count: $, as: nobody}"),
     "3:39: operations.pay.effects.as belongs to a request"},
    {PAY("vary: {amount: 1}"), "3:12: a key of operations.pay.vary must be a JSONPath"},
    {PAY("request: {path: /}\n    vary: {$.a: 1}"),
     "4:5: operations.pay.vary needs a request with json, form or multipart"},
    {PAY("request: {path: /}\n    idempotency: {key: $.k}"),
     "operations.pay.request needs json, form or multipart"},
    {"idempotency: {key: $..k}", "1:20: an idempotency key's JSONPath must name one member"},
    {"idempotency: true", "1:14: idempotency must be false or a mapping"},
    {"lifecycle: {initial: [pendng], transitions: {pending: [b]}}",
     "1:23: \"pendng\" is not a state in transitions; did"},
    {"lifecycle: {initial: [a], final: [other]}", "1:35: \"other\" is not a state"},
    {PAY("lifecycle: {initial: [a]}\n    actions: {x: {request: {path: /}, from: [a], to: gone}}"),
     "4:54: \"gone\" is not a state of the lifecycle"},
    {"rate_limit: {operation: pya, limit: 1, window: 1}",
     "1:25: \"pya\" is not one of the operations; did you mean \"pay\"?"},
    {"rate_limit: {per: tenent}", "1:19: rate_limit.per must be global or tenant; did you mean \"tenant\"?"},
    {RECEIVER("states: {dome: {}}" EVENT),
     "2:12: \"dome\" is not a state in receiver.sequence; did you mean"},
    {RECEIVER("sequence: [a, a]" EVENT), "2:17: the state \"a\" is in sequence twice"},
    {RECEIVER("states: {a: {vars: {v: 1}}}\n  sequence: [a, b]\n  event: {json: \"${v}\"}"),
     "2:23: the variable \"v\" is not set for the state \"b\""},
    {RECEIVER("event: {json: \"${occurred('%H', '7')}\"}"),
     "2:17: argument 2 of occurred() must be an offset"},
    {STEP("capture: {a: $.a}"), "2:3: the check \"mine\" has nothing to expect"},
    {STEP("expect: {}"), "5:13: steps[0].expect must not be empty"},
    {STEP("expect: {status: }"), "expect.status must be a status"},
    {STEP("expect: {body: {matchs: a}}"),
     "5:21: unknown key \"matchs\" in steps[0].expect.body; did you mean \"matches\"?"},
    {STEP("expect: {json: {$: {amount: 1}}}"), "put it under \"equals\""},
    {STEP("expect: {body: {matches: (}}"),
     "5:30: steps[0].expect.body.matches must be a regular expression: "},
    {EXPECTING("together: true\n    repeat: 2\n    concurrency: 2"),
     "5:5: steps[0].together cannot go with \"concurrency\""},
    {STEP("until: 1s"), "5:5: steps[0].until needs \"expect\""},
    {EXPECTING("repeat: 0"), "5:13: steps[0].repeat must be a whole number"},
    {"checks: [{id: a, checklist: [contract-13]}]", "1:30: checks[1].checklist[0] must be one of contract-1"},
    {"checks: [{id: first, steps: [{send: {path: /}, expect: {status: 200}}]}]",
     "1:15: there is already a check \"first\", at base.yaml:10"},
};

TEST(names_the_place_and_the_cause)
{
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_contains(load(bad[i].text), bad[i].error);
    assert_contains(load_with("name: a", (struct contract_sources){0}),
                    "1:1: a contract needs \"kontrak: 1\"");
}

TEST(shows_no_credential)
{
    static const char *const texts[] = {
        "auth: {baerer: hunter2}",
        "auth: {bearer:hunter2}",
        "auth:\n  # note\n  baerer: hunter2",
        "auth:\r\n  bearer: \"hunter2\\n\"",
        "auth:\n  bearer: hunter2: a",
        "auth:\n  header:\n    A B: hunter2",
        "identities:\n  b:\n    basic: {user: u, pasword: 'a, hunter2: b'}",
        "secrets:\n- [hunter2]",
        "secrts: [hunter2]",
        "headers: {X-Api-Key: hunter2, A B: c}",
        "x-a: &t \"hunter2\\n\"\nauth: {bearer: *t}",
        "base_url: ftp://u:hunter2@127.0.0.1",
        "receiver: {signature: {secret: hunter2, shceme: a}}",
    };

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *error = load(texts[i]);

        assert_contains(error, "*******");
        assert_null(strstr(error, "hunter2"));
    }
    assert_contains(load("auth: {baerer: \"${env.A}x\"}"), "| auth: {baerer: \"${env.A}*\"}\n");
    assert_contains(load("errors: {unauthenticated: 40}"), "| errors: {unauthenticated: 40}\n");
}

TEST(appends_checks_and_keeps_their_templates)
{
    assert_loaded(load(
        EXPECTING("repeat: ${count}\n    capture: {a: $.a}") "\n  finally: [{send: {path: \"/${a}\"}}]"));

    const struct value *check = value_item(value_get(contract.root, "checks"), 1);

    assert_json(value_get(check, "title"), "\"mine\"");
    assert_json(value_get(check, "level"), "\"must\"");
    assert_json(value_get(value_item(value_get(check, "steps"), 0), "repeat"), "\"${count}\"");
    assert_true(value_at(value_item(value_get(check, "finally"), 0), "send.path")->is_template);
}

TEST(a_null_brings_back_the_schemes_method)
{
    static const char *const keys[] = {"algorithm", "key", "signed", "minify", "encoding", "format"};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        assert_loaded(load(arena_printf(
            test_arena,
            "receiver: {path: /, event: {json: {}}, signature: {scheme: paddle, secret: k, %s: null}}",
            keys[i])));
        assert_null(value_get(value_at(contract.root, "receiver.signature"), keys[i]));
    }
    assert_contains(load("auth: {signature: {scheme: paddle, secret: k, headers: null}}"),
                    "nothing carries the signature");
}

static void assert_null_removes(const char *preset, const char *section, const char *key)
{
    const char *removal = key ? arena_printf(test_arena, "%s: {%s: null}", section, key)
                              : arena_printf(test_arena, "%s: null", section);
    const char *at = key ? arena_printf(test_arena, "%s.%s", section, key) : section;

    assert_loaded(load(removal));

    const char *plain = json_describe(test_arena, value_at(contract.root, at));

    assert_loaded(load(arena_printf(test_arena, "preset: %s\n%s", preset, removal)));
    assert_json(value_at(contract.root, at), plain);
}

TEST(a_null_removes_any_key_of_a_preset)
{
    FOR_ITEMS (preset, value_at(embedded("scenarios/shapes/contract.yaml"), "contract.keys.preset.one_of")) {
        FOR_MEMBERS (section, embedded(arena_printf(test_arena, "scenarios/presets/%s.yaml", preset->text))) {
            assert_null_removes(preset->text, section->key->text, NULL);
            /* A location is replaced whole. */
            if (value_is_text(section->key, "request_id"))
                continue;
            FOR_MEMBERS (given, section->value)
                assert_null_removes(preset->text, section->key->text, given->key->text);
        }
    }
}

TEST(flags_come_last_and_are_literal)
{
    struct value *vars = value_map(test_arena);

    value_set(test_arena, vars, "shop", value_string(test_arena, "${count}"));
    assert_loaded(load_with("kontrak: 1\nbase_url: ${env.KONTRAK_UNSET}\nvars: {shop: a}\nname: ${shop}",
                            (struct contract_sources){.vars = vars, .base_url = "http://127.0.0.1:7"}));
    assert_json(value_get(contract.root, "base_url"), "\"http://127.0.0.1:7\"");
    assert_json(value_get(contract.root, "name"), "\"${count}\"");
    assert_json(scope_get(test_arena, &contract.variables, "shop"), "\"${count}\"");
}

TEST(finds_a_file_beside_the_one_that_names_it)
{
    assert_loaded(load("tls: {ca: over.yaml}"));
    assert_string_equal(value_text(value_at(contract.root, "tls.ca")), over);
    assert_string_equal(value_at(contract.root, "operations.pay.request")->place.source->path, "base.yaml");
}

static void assert_sound(const struct value *shapes, const struct value *shape)
{
    const char *base_name = value_text(value_is_scalar(shape) ? shape : value_get(shape, "is"));
    const struct value *keys = value_get(shape, "keys");
    static const char *const inner[] = {"each", "names", "list"};

    if (base_name && !value_get(shapes, base_name))
        fail_msg("there is no shape %s", base_name);
    FOR_MEMBERS (key, keys) {
        if (!value_get(key->value, "doc"))
            fail_msg("the key %s has no doc", key->key->text);
        assert_sound(shapes, key->value);
    }
    FOR_ITEMS (alternative, value_get(shape, "any"))
        assert_sound(shapes, alternative);
    for (size_t i = 0; shape && i < COUNT_OF(inner); i++)
        assert_sound(shapes, value_get(shape, inner[i]));
}

TEST(every_key_has_a_shape_and_a_doc)
{
    struct value *shapes = value_map(test_arena);

    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (!strstr(file->path, "scenarios/shapes/") || strstr(file->path, "built-in"))
            continue;
        FOR_MEMBERS (shape, embedded(file->path)) {
            assert_null(value_get(shapes, shape->key->text));
            value_add(test_arena, shapes, shape->key, shape->value);
        }
    }
    FOR_MEMBERS (shape, shapes)
        assert_sound(shapes, shape->value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(merges_and_fills_in_defaults),
        CASE(names_the_place_and_the_cause),
        CASE(shows_no_credential),
        CASE(appends_checks_and_keeps_their_templates),
        CASE(a_null_brings_back_the_schemes_method),
        CASE(a_null_removes_any_key_of_a_preset),
        CASE(flags_come_last_and_are_literal),
        CASE(finds_a_file_beside_the_one_that_names_it),
        CASE(every_key_has_a_shape_and_a_doc),
    };

    return cmocka_run_group_tests(tests, set_up, NULL);
}
