/* trespass: ROUTE (for built-in checks)
 * Sends `read`, `update` or `actions.NAME` as other_tenant, for a resource that the intent has made and read.
 * The read must not show it, and a write must neither succeed nor change it. */
#include "kontrak/client/identity.h"
#include "kontrak/client/send.h"
#include "kontrak/model/ownership.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/runtime/outcome.h"
#include "kontrak/runtime/state_poll.h"
#include "kontrak/runtime/stillness.h"

#include <string.h>

struct trespass_step {
    struct step step;
    struct route route;
    const struct intent_plan *other;
};

struct trespass {
    struct case_run *run;
    struct route route;
    struct actor *owner, *other;
    struct move made;
    struct exchange *own; /* the owner's read */
    bool has_other_resource;
    struct exchange *other_request; /* NULL if its set-up failed */
};

static const char tenant[] = "other_tenant";

static const struct step_key keys[] = {{"trespass", "word", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    struct trespass_step *trespass = (struct trespass_step *)step;
    const struct value *operation = source->intent->subject.section;
    const char *name = source->argument->text, *dot = strchr(name, '.');

    if (dot)
        trespass->route = (struct route){
            ROLE_ACTION, value_get(value_get(value_get(operation, "actions"), dot + 1), "request")};
    else
        trespass->route =
            (struct route){strcmp(name, "read") == 0 ? ROLE_READ : ROLE_UPDATE, value_get(operation, name)};
    trespass->other = step_intent_named(source, "other");
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct trespass_step *trespass = (const struct trespass_step *)step;
    const struct value *operation = step->intent->subject.section;

    traits_identity(traits, tenant);
    traits_calls(traits, operation, 1);
    traits_poll(traits, value_get(operation, "read"), 3);
    traits_poll(traits, trespass->route.request, 2);
    if (trespass->route.role != ROLE_READ)
        resource_stays_traits(traits, step->intent);
}

/* The tenant may not be allowed to write, so a failure here decides nothing. */
static int make_other_resource(struct trespass *trespass, const struct intent_plan *plan)
{
    struct case_run *run = trespass->run;
    struct finding before = run->context.finding;
    struct move move;

    if (intent_set_up(&trespass->other, run, plan) < 0 ||
        operation_try(&move, run, &run->context, trespass->other, route_of_request(plan->subject.section)) <
            0) {
        run->context.finding = before;
        return case_interrupted(&run->context);
    }
    history_add(&run->history, move);
    trespass->has_other_resource = move.is_admitted;
    trespass->other_request = move.exchange;
    return 0;
}

/* With the owner's id, at the address that `place` has. The owner learns nothing from the response. */
static int send_as(struct move *out, const struct trespass *trespass, const struct actor *place,
                   struct route route, const char *identity)
{
    static const char *const names[] = {"id", "version"};
    struct case_context *context = &trespass->run->context;
    const struct intent *intent = trespass->owner->intent;
    struct attempt attempt = {.actor = trespass->owner};
    struct outgoing outgoing;
    struct value *overrides = value_map(context->arena);

    if (operation_aim(&outgoing, overrides, context, place, route) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (intent_get(intent, names[i]))
            value_set(context->arena, overrides, names[i], intent_get(intent, names[i]));
    outgoing.as = identity;
    if (client_send(&attempt.exchange, context, &outgoing) < 0)
        return -1;
    *out = (struct move){attempt.exchange, "", attempt_is_admitted(&attempt, context->run->contract),
                         .id = response_read(attempt.exchange, value_get(intent->subject.section, "id"))};
    history_add(&trespass->run->history, *out);
    exchange_release(attempt.exchange);
    return 0;
}

static int look(enum sight *out, struct move *reading, const struct trespass *trespass,
                const struct actor *place)
{
    if (send_as(reading, trespass, place, route_of_read(place->intent->subject.section), tenant) < 0)
        return -1;
    *out = tenant_sight(reading, &trespass->made, trespass->own);
    return 0;
}

/* The default for `unauthenticated` has a 403 too, which a tenant whose credentials work may well get. */
static bool is_turned_away(const struct trespass *trespass, struct exchange *exchange)
{
    const struct value *contract = trespass->run->context.run->contract;
    const struct value *outcome = value_at(contract, "errors.unauthenticated");
    const struct value *statuses = value_get(outcome, "status");
    bool is_default = value_count(outcome) == 1 && value_count(statuses) == 2 &&
                      status_matches(statuses, 401) && status_matches(statuses, 403);

    return exchange->status == 401 || exchange->was_sent_to_login ||
           (!is_default && response_is(exchange, outcome, contract));
}

/* A refusal of credentials that work nowhere shows nothing. */
static int require_working_credentials(const struct trespass *trespass, const struct move *reading)
{
    struct finding *finding = &trespass->run->context.finding;
    struct exchange *request = trespass->other_request;
    struct move stranger;

    if (request && !is_turned_away(trespass, request))
        return 0;
    if (!is_turned_away(trespass, reading->exchange)) {
        /* An API may answer "not found" to everyone that it does not know. */
        if (send_as(&stranger, trespass, trespass->owner,
                    route_of_read(trespass->owner->intent->subject.section), "nobody") < 0)
            return -1;
        if (stranger.exchange->status != reading->exchange->status)
            return 0;
    }
    finding_cite(finding, request ? request : reading->exchange);
    return finding_unsure(finding, "other_tenant's credentials worked nowhere, so its refusal shows nothing");
}

static int fail(const struct trespass *trespass, const struct move *move, const char *actual,
                const char *message)
{
    struct finding *finding = &trespass->run->context.finding;

    finding_cite(finding, move->exchange);
    finding_compare(finding, "a refusal",
                    arena_printf(finding->arena, "%d, %s", move->exchange->status, actual));
    return finding_fail(finding, "%s", message);
}

static int try_reading(const struct trespass *trespass, const struct actor *place)
{
    struct finding *finding = &trespass->run->context.finding;
    struct move reading;
    enum sight sight;

    if (look(&sight, &reading, trespass, place) < 0)
        return -1;
    if (!reading.exchange->is_at_base_url)
        return finding_skip(finding, "read goes to another origin, which gets no credentials");
    if (sight == SIGHT_NOTHING && place == trespass->owner &&
        require_working_credentials(trespass, &reading) < 0)
        return -1;
    if (sight == SIGHT_NOTHING &&
        (resource_await_replicas(trespass->run, trespass->owner, reading.exchange) < 0 ||
         look(&sight, &reading, trespass, place) < 0))
        return -1;
    if (sight == SIGHT_RESOURCE)
        return fail(trespass, &reading, "with the resource", "another tenant read the resource");
    if (reading.exchange->status < 500)
        return 0;
    finding_cite(finding, reading.exchange);
    return finding_unsure(finding, "other_tenant's read got a %d, which is no refusal",
                          reading.exchange->status);
}

/* *refused is left as it is if no write was refused. */
static int try_writing(struct exchange **refused, const struct trespass *trespass, const struct actor *place)
{
    struct finding *finding = &trespass->run->context.finding;
    const struct value *contract = trespass->run->context.run->contract;
    struct move reading, write;
    enum sight sight;

    if (look(&sight, &reading, trespass, place) < 0)
        return -1;
    if (sight == SIGHT_NAMESAKE)
        return 0;
    if ((place == trespass->owner && require_working_credentials(trespass, &reading) < 0) ||
        send_as(&write, trespass, place, trespass->route, tenant) < 0)
        return -1;

    bool is_about_state = response_is(write.exchange, value_at(contract, "errors.conflict"), contract) &&
                          !response_is(write.exchange, value_at(contract, "errors.forbidden"), contract);

    if (!write.is_admitted && !is_about_state) {
        *refused = write.exchange;
        return 0;
    }
    /* Where each tenant counts its own ids, another check may since have made its resource of that id. */
    if (resource_await_replicas(trespass->run, trespass->owner, reading.exchange) < 0 ||
        look(&sight, &reading, trespass, place) < 0)
        return -1;
    if (sight == SIGHT_NAMESAKE)
        return 0;
    if (write.is_admitted)
        return fail(trespass, &write, "a success", "another tenant's write to the resource succeeded");
    finding_cite(finding, write.exchange);
    finding->is_worth_another_try = resource_own_time(trespass->owner) > 0;
    return finding_unsure(finding, "other_tenant's write got a conflict, which its owner might have got too");
}

/* The tenant's own address differs from the owner's if it has `vars`, or captures from a set-up. */
static bool has_own_address(const struct trespass *trespass)
{
    const struct value *operation = trespass->owner->intent->subject.section;

    return template_mentions(trespass->route.request, "id") &&
           template_mentions(value_get(operation, "read"), "id") &&
           (identity_variables(trespass->run->context.run, tenant) || value_get(operation, "setup"));
}

static int run_trespass(struct case_run *run, const struct step *step)
{
    const struct trespass_step *written = (const struct trespass_step *)step;
    struct trespass trespass = {run, .route = written->route};
    struct exchange *refused = NULL;

    if (intent_set_up(&trespass.owner, run, step->intent) < 0)
        return -1;
    trespass.made = *history_find(&run->history, "first");
    trespass.own = history_find(&run->history, "own")->exchange;
    if (make_other_resource(&trespass, written->other) < 0)
        return -1;

    struct actor view = *trespass.owner;
    const struct actor *places[] = {trespass.owner, trespass.has_other_resource ? trespass.other : &view};

    view.intent = intent_as(view.intent, run->context.run, tenant);
    for (size_t i = 0; i < (has_own_address(&trespass) ? 2 : 1); i++) {
        if (trespass.route.role == ROLE_READ && try_reading(&trespass, places[i]) < 0)
            return -1;
        if (trespass.route.role != ROLE_READ && try_writing(&refused, &trespass, places[i]) < 0)
            return -1;
    }
    if (!refused || resource_stays(run, trespass.owner, refused, NULL) == 0)
        return 0;
    run->context.finding.fix = "Check the caller's tenant before any work is done, not after.";
    return -1;
}

const struct step_kind trespass_kind = {.keys = keys,
                                        .size = sizeof(struct trespass_step),
                                        .activity = "calling as another tenant",
                                        .parse = parse,
                                        .traits = add_traits,
                                        .run = run_trespass};
