/* The compiler: what it refuses, and the traits that it works out. */
#include "../support/testing.h"

#include "kontrak/engine/plan.h"
#include "kontrak/script/request_step.h"
#include "kontrak/steps/kinds.h"

#include <string.h>

static const char shop[] =
    "kontrak: 1\n"
    "base_url: http://shop.example.invalid\n"
    "identities: {other_tenant: {command: [print-token]}}\n"
    "hooks: {fail_next: {path: /fail}}\n"
    "operations:\n"
    "  order:\n"
    "    request: {path: /orders, json: {reference: '${ref}'}}\n"
    "    effects: {path: '/count/${ref}', count: $.count}\n"
    "    read: {path: '/orders/${id}'}\n"
    "    cleanup: {method: DELETE, path: '/orders/${id}'}\n"
    "    actions: {cancel: {request: {path: '/orders/${id}/cancel'}, from: [open], to: cancelled}}\n"
    "  order.v2: {request: {path: /v2, json: {}}, effects: {path: /total, count: $.n}, idempotency: false}\n"
    "receiver:\n"
    "  path: /hook\n"
    "  signature: {scheme: github, secret: not-a-real-secret}\n"
    "  sequence: [sent, paid]\n"
    "  event: {json: {id: '${event_id}', state: '${state}'}}\n";

static struct error err;

/* NULL if it is refused. `keys` are those of a check. */
static const struct script *compile_check(const char *keys)
{
    struct contract *contract = ARENA_NEW(test_arena, struct contract);
    struct contract_text text = {
        "shop.yaml", bytes_of(arena_printf(test_arena, "%schecks:\n- {id: mine, %s}\n", shop, keys))};
    struct selection selection = {.only = yaml("[mine]"), .allows_exec = true, .allows_storm = true};
    struct plan plan;

    if (contract_load(contract, test_arena, &(struct contract_sources){.first = &text}, &err) < 0 ||
        plan_make(&plan, test_arena, contract, &selection, &err) < 0)
        return NULL;
    assert_int_equal(plan.compiler.script_count, 1);
    return plan.compiler.scripts[0];
}

static const struct script *compile(const char *steps)
{
    const struct script *script = compile_check(arena_printf(test_arena, "steps: [%s]", steps));

    if (!script)
        fail_msg("%s: %s", steps, err.cause);
    return script;
}

static const struct {
    const char *steps, *error;
} refusals[] = {
    {"", "steps must not be empty"},
    {"{send: {path: /}}", "has nothing to expect"},
    {"{call: order, hangup: 0s}, {deliver: paid, forge: junk}", "has nothing to expect"},
    {"{repeat: 2}", "needs one of send, call, deliver, race, probe, hook"},
    {"order", "must be a mapping"},
    {"{cal: order}", "unknown key \"cal\" in steps[0]; did you mean \"call\"?"},
    {"{call: order, edits: {$.a: 1}}", "did you mean \"edit\"?"},
    {"{call: order, forge: junk}", "steps[0].forge goes with deliver, and not with call"},
    {"{call: order, wait: 1s}", "has both \"call\" and \"wait\""},
    {"{call: order}, {wait: 1s, intent: a}", "intent goes with"},
    {"{call: order, says: no}", "unknown key \"says\""},
    {"{call: order, encode: broken}", "unknown key \"encode\""},
    {"{storm: full}", "only built-in checks may use \"storm\""},
    {"{call: order, expect: {outcome: any}}", "outcome must be"},
    {"{call: ordr}", "did you mean \"order\"?"},
    {"{call: order}, {call: order.cancl}", "did you mean \"order.cancel\"?"},
    {"{call: order}, {call: order.update}", "\"order.update\" is not an operation"},
    {"{call: order.cancel}", "call order for that intent first"},
    {"{call: order}, {call: order.read, intent: other}", "the intent \"other\""},
    {"{send: {path: '/${id}'}, expect: {status: 200}}", "the variable \"id\" is not set here"},
    {"{call: order}, {call: order.read, key: a}", "needs a request that carries an idempotency key"},
    {"{call: order}, {call: order.read, edit: {$.a: 1}}", "needs a request with json or form"},
    {"{call: order}, {call: order.cancel, version: stale}", "needs a request that uses ${version}"},
    {"{call: order, as: other}", "is not one of the identities"},
    {"{call: order.v2, expect: {outcome: mismatch}}", "where idempotency is off"},
    {"{call: order, expect: {tally: {2xx: 1}}}", "needs \"repeat\" or a race"},
    {"{call: order, repeat: 2, expect: {tally: {sucess: 1}}}", "did you mean \"success\"?"},
    {"{call: order, repeat: 2, expect: {tally: {2xx: many}}}", "a tally is a number"},
    {"{call: order, expect: {value: 1}}", "unknown key \"value\""},
    {"{call: order, hangup: 1s, expect: {status: 201}}", "hangup cannot go with \"expect\""},
    {"{call: order, together: true}", "together needs \"repeat\""},
    {"{call: order, until: 1s}", "until needs \"expect\""},
    {"{deliver: payd}", "did you mean \"paid\"?"},
    {"{deliver: paid, age: 1m}", "needs a scheme that signs a timestamp"},
    {"{deliver: paid, forge: good-then-bad}", "several signatures"},
    {"{deliver: paid, vars: {amont: 1}}", "does not use ${amont}"},
    {"{deliver: unacknowledged}", "only what earlier steps delivered"},
    {"{deliver: paid}, {deliver: unacknowledged, forge: junk}", "forge would have no effect here"},
    {"{race: [{call: order}], expect: {status: 201}}", "needs two requests or more"},
    {"{race: [{call: order}, {wait: 1s}]}", "race[1].wait cannot stand in a race"},
    {"{race: [{call: order, repeat: 2, together: true}]}", "together cannot stand in a race"},
    {"{race: [{call: order, capture: {a: $.a}}, {send: {path: '/${a}'}}], expect: {status: 200}}",
     "\"a\" is not set"},
    {"{probe: order.effects}", "needs an expect"},
    {"{probe: receiver.effects, expect: {value: 1}}", "is not a probe of the contract"},
    {"{probe: order.applied, expect: {value: 1}}", "is not a probe of the contract"},
    {"{call: order, intent: a}, {probe: order.effects, expect: {value: 0}}",
     "no other step acts on the intent \"main\""},
    {"{race: [{call: order, intent: a, repeat: 2}]}, {probe: order.effects, expect: {value: 0}}",
     "no other step acts on the intent \"main\""},
    {"{call: order}, {hook: drain}", "\"drain\" is not one of the contract's hooks"},
    {"{call: order}, {wait: retry-after}", "needs an earlier step that expects 429"},
    {"{call: order}, {wait: 5x}", "must be a duration"},
};

TEST(refuses_what_it_would_have_to_ignore)
{
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (compile_check(arena_printf(test_arena, "steps: [%s]", refusals[i].steps)))
            fail_msg("%s was taken", refusals[i].steps);
        assert_contains(err.cause, refusals[i].error);
        assert_int_equal(err.place.line, 19);
    }
    assert_null(compile_check("title: No steps"));
    assert_contains(err.cause, "needs \"steps\"");
}

TEST(each_case_is_typed_on_its_own)
{
    const struct script *script =
        compile_check("rounds: 3, cases: [{n: 2, who: null}, {n: 5, who: nobody, title: a stranger}], "
                      "steps: [{call: order, repeat: '${case.n}', as: '${case.who}'}]");

    assert_non_null(script);
    assert_int_equal(script->case_count, 2);
    assert_string_equal(script->cases[0].title, "case 1");
    assert_string_equal(script->cases[1].title, "a stranger");
    assert_int_equal(((const struct request_step *)script->cases[1].steps.items[0])->repeat.value, 5);
    assert_int_equal(script->traits.writes, 3 * (2 + 5));

    assert_null(compile_check("cases: [{n: 2}, {n: two}], steps: [{call: order, repeat: '${case.n}'}]"));
    assert_contains(err.cause, "repeat must be a whole number");
    assert_null(compile_check("cases: [{count: 2}], steps: [{call: order, repeat: '${case.cont}'}]"));
    assert_contains(err.cause, "did you mean \"case.count\"?");
    assert_null(compile_check("cases: [{n: 2}, {n: 2, nn: 3}], steps: [{call: order, repeat: '${case.n}'}]"));
    assert_contains(err.cause, "no step uses ${case.nn}");
    assert_null(compile_check("cases: [{title: [a]}], steps: [{call: order}]"));
    assert_contains(err.cause, "title must be text");
    assert_non_null(compile_check("cases: [{a: {b: 1}}], steps: [{call: order, key: 'k${case.a.b}'}]"));
    assert_non_null(compile_check("cases: [{a: 1}], steps: [{call: order, edit: {$.a: '${case}'}}]"));
}

TEST(an_intent_has_a_plan_for_each_operation)
{
    const struct script_case *built =
        compile("{send: {path: '/${key}'}}, {call: order}, {call: order.v2}, {call: order.read}")->cases;

    assert_int_equal(built->intent_count, 2);
    assert_ptr_equal(built->steps.items[0]->intent, built->steps.items[1]->intent);
    assert_ptr_equal(built->steps.items[3]->intent, built->steps.items[1]->intent);
    assert_string_equal(built->steps.items[2]->intent->subject.name, "order.v2");
    assert_ptr_equal(built->steps.items[2]->intent->key_of, built->steps.items[1]->intent);
}

TEST(traits_count_every_copy)
{
    assert_int_equal(compile("{deliver: paid, repeat: 120}")->traits.requests, 120);
    /* Each may make a resource, which is then cleaned up. */
    assert_int_equal(compile("{call: order, repeat: 7}")->traits.requests, 14);
    assert_int_equal(compile("{race: [{send: {path: /}, repeat: 3}, {deliver: paid}], expect: {status: 200}}")
                         ->traits.requests,
                     4);
}

TEST(traits_find_commands)
{
    assert_null(compile("{call: order}")->traits.command);
    assert_json(compile("{call: order, as: other_tenant}")->traits.command, "[\"print-token\"]");
    assert_json(compile("{probe: {command: [count], count: $}, expect: {value: 1}}")->traits.command,
                "[\"count\"]");
    assert_non_null(compile_check("steps: [{call: order}], finally: [{send: {path: /, as: other_tenant}}]")
                        ->traits.command);
}

TEST(traits_tell_a_storm_from_a_race)
{
    assert_true(compile("{send: {path: /}, repeat: 2, expect: {tally: {429: 1}}}")->traits.storms_elsewhere);
    assert_true(compile("{call: order, repeat: 50, expect: {status: 4xx}}")->traits.storms_elsewhere);
    assert_true(
        compile("{race: [{deliver: paid, repeat: 9}], expect: {outcome: limited}}")->traits.storms_elsewhere);
    assert_false(compile("{send: {url: 'http://127.0.0.1:1/${n}'}, repeat: 2, expect: {status: 429}}")
                     ->traits.storms_elsewhere);
    assert_false(
        compile("{call: order, repeat: 10, together: true, expect: {tally: {4xx: 9}}}")->traits.storms);
    assert_false(
        compile("{send: {path: /}, repeat: 5000, concurrency: 50, expect: {status: 200}}")->traits.storms);
}

TEST(traits_say_what_must_run_alone)
{
    assert_false(compile("{call: order}, {probe: order.effects, expect: {value: 1}}")->traits.runs_alone);
    assert_true(
        compile("{call: order.v2}, {probe: order.v2.effects, expect: {value: 1}}")->traits.runs_alone);
    assert_true(compile("{hook: fail_next}, {call: order}")->traits.runs_alone);
}

TEST(every_verb_has_keys_whose_shapes_exist)
{
    const struct value *schema;

    assert_int_equal(contract_editor_schema(&schema, test_arena, step_shapes(test_arena, step_kinds), &err),
                     0);
    for (const struct step_kind *const *kind = step_kinds; *kind; kind++) {
        const char *where = arena_printf(test_arena, "definitions.step.properties.%s", step_verb(*kind));

        assert_true((*kind)->parse && (*kind)->run && (*kind)->activity &&
                    (*kind)->size >= sizeof(struct step));
        assert_int_equal(value_at(schema, where) != NULL, (*kind)->keys[0].doc != NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(refuses_what_it_would_have_to_ignore),
        CASE(each_case_is_typed_on_its_own),
        CASE(an_intent_has_a_plan_for_each_operation),
        CASE(traits_count_every_copy),
        CASE(traits_find_commands),
        CASE(traits_tell_a_storm_from_a_race),
        CASE(traits_say_what_must_run_alone),
        CASE(every_verb_has_keys_whose_shapes_exist),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
