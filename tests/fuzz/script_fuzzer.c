/* The compiler: a check of the user's own, in a contract that has something for every verb. */
#include "fuzzing.h"

#include "kontrak/engine/forecast.h"

static const char shop[] =
    "kontrak: 1\n"
    "base_url: http://127.0.0.1:1\n"
    "vars: {amount: 5}\n"
    "identities: {other_tenant: {bearer: other, vars: {shop: b}}}\n"
    "hooks: {drain: {path: /drain}, fail_next: {path: '/fail/${ref}'}, restart: {command: [restart]}}\n"
    "rate_limit: {operation: create_order, limit: 5, window: 1s}\n"
    "operations:\n"
    "  create_order:\n"
    "    setup: [{path: /carts, json: {}, capture: {cart: $.id}}]\n"
    "    request: {path: /orders, json: {reference: '${ref}', cart: '${cart}'}}\n"
    "    version: $.version\n"
    "    effects: {path: '/count/${ref}', count: $.count}\n"
    "    read: {path: '/orders/${id}'}\n"
    "    update: {method: PATCH, path: '/orders/${id}', json: {version: '${version}'}}\n"
    "    actions: {cancel: {request: {path: '/orders/${id}/cancel'}, from: [open], to: cancelled}}\n"
    "  pay: {request: {path: /pay, form: {}}, effects: {path: /total, count: $.n}, idempotency: false}\n"
    "receiver:\n"
    "  operation: create_order\n"
    "  path: /hook\n"
    "  signature: {scheme: stripe, secret: whsec_fuzzing}\n"
    "  sequence: [authorized, paid]\n"
    "  event: {json: {id: '${event_id}', order: '${resource_id}', amount: '${amount}'}}\n"
    "  effects: {path: '/receipts/${resource_id}', count: $.count}\n"
    "  state: {path: '/orders/${resource_id}', value: $.status}\n";

static void require_sound(const struct steps *steps, const struct script_case *the_case)
{
    for (size_t i = 0; i < steps->count; i++) {
        const struct step *step = steps->items[i];

        REQUIRE(step->kind->keys[0].doc != NULL);
        REQUIRE(step->kind->has_no_intent || the_case->intents[step->intent->number] == step->intent);
    }
}

void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    static const char *const paths[] = {"input.yaml"};
    struct contract_sources sources = {
        .first = &(struct contract_text){"shop.yaml", bytes_of(shop)}, .paths = paths, .path_count = 1};
    struct value *built_in = value_list(arena);
    struct selection selection = {.skip = built_in, .allows_exec = true};
    struct contract contract;
    struct plan plan;
    struct error err = {0};

    (void)parts;
    /* A user's checks are compiled whether or not they are selected, and built-in ones only if they are. */
    value_append(arena, built_in, value_string(arena, "*"));
    if (!succeeded(arena, contract_load(&contract, arena, &sources, &err), &err) ||
        !succeeded(arena, plan_make(&plan, arena, &contract, &selection, &err), &err))
        return;
    for (size_t i = 0; i < plan.compiler.script_count; i++) {
        const struct script *script = plan.compiler.scripts[i];

        REQUIRE(script->case_count > 0 && script->traits.requests >= 0);
        for (const struct script_case *each = script->cases; each < script->cases + script->case_count;
             each++) {
            REQUIRE(each->steps.count > 0);
            require_sound(&each->steps, each);
            require_sound(&each->finally, each);
        }
    }
}
