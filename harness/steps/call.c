/* call: the operation's `request`, `read`, `update`, `compensate`, or an `action`. */
#include "step.h"

#include "kontrak/cases/lookalike.h"
#include "kontrak/client/action.h"
#include "kontrak/client/send.h"
#include "kontrak/model/response.h"
#include "kontrak/schema/schema.h"

struct outgoing call_plain(const struct actor *actor)
{
    const struct intent *intent = actor->intent;

    return (struct outgoing){.role = ROLE_REQUEST,
                             .request = value_get(intent->subject.section, "request"),
                             .intent = intent,
                             .sets_key = true,
                             .key = intent_get(intent, "key")};
}

static void aim_at_resource(struct outgoing *outgoing, struct value *overrides, const struct step *step,
                            const struct value *which)
{
    const struct value *action =
        value_get_bytes(value_get(step_section(step), "actions"), value_bytes(step_get(step, "action")));

    outgoing->role = value_is_text(which, "read")     ? ROLE_READ
                     : value_is_text(which, "update") ? ROLE_UPDATE
                                                      : ROLE_ACTION;
    outgoing->request = outgoing->role == ROLE_ACTION ? value_get(action, "request")
                                                      : value_get(step_section(step), which->text);
    if (value_is_text(which, "compensate")) {
        outgoing->role = ROLE_COMPENSATE;
        outgoing->request = value_at(step_section(step), "rollback.compensate");
    }
    outgoing->sets_key = outgoing->role != ROLE_READ;
    if (outgoing->sets_key) {
        outgoing->key = intent_fresh_key(outgoing->intent, 0);
        value_set(step->context->arena, overrides, "key", outgoing->key);
    }
}

/* `id` is unknown, or the name of the intent whose id is used. */
static int borrow_id(struct value *overrides, const struct step *step, const struct value *own)
{
    struct actor *owner = NULL;

    if (!value_is_text(step_get(step, "id"), "unknown") &&
        actor_named(&owner, step->stage, step_text(step, "id")) < 0)
        return -1;
    const struct value *id =
        owner ? intent_get(owner->intent, "id") : lookalike_id(step->context->arena, own);

    if (id)
        value_set(step->context->arena, overrides, "id", id);
    return 0;
}

static int plan_call(struct outgoing *out, const struct step *step, const struct value *which)
{
    struct arena *arena = step->context->arena;
    const struct value *id = intent_get(step->actor->intent, "id");
    struct value *overrides = value_map(arena);
    struct scope *scope = ARENA_NEW(arena, struct scope);

    *scope = (struct scope){.parent = &step->actor->intent->scope, .variables = overrides};
    *out = call_plain(step->actor);
    out->scope = scope;
    if (!value_is_text(which, "request"))
        aim_at_resource(out, overrides, step, which);
    if (!out->request)
        return finding_unsure(&step->context->finding, "the operation has no such %s", which->text);
    if (out->role != ROLE_REQUEST && !id && template_mentions(out->request, "id"))
        return finding_unsure(&step->context->finding, "the request's response has no id at %s",
                              location_describe(arena, value_get(step_section(step), "id")));
    if (value_is_text(step_get(step, "id"), "unknown") && (!id || !template_mentions(out->request, "id")))
        return finding_skip(&step->context->finding, "the %s does not use ${id}", which->text);
    if (step_get(step, "id") && borrow_id(overrides, step, id) < 0)
        return -1;
    if (value_is_text(step_get(step, "version"), "stale") && step->actor->used_version)
        value_set(arena, overrides, "version", step->actor->used_version);
    return 0;
}

static void add_noise(struct outgoing *outgoing, const struct step *step)
{
    if (step_get(step, "key"))
        outgoing->key =
            value_is_text(step_get(step, "key"), "empty") ? value_string(step->context->arena, "") : NULL;
    outgoing->label = step_text(step, "name");
    outgoing->as = step_text(step, "as");
    outgoing->is_altered = value_is_true(step_get(step, "altered"));
    outgoing->edits = step_get(step, "edits");
    outgoing->removals = step_get(step, "removals");
    outgoing->encoding = encoding_named(step_text(step, "encode"));
    outgoing->hangs_up = value_is_true(step_get(step, "hangup"));
    outgoing->is_raw = value_is_true(step_get(step, "raw"));
    outgoing->takes_drop = !value_is_text(step_get(step, "otherwise"), "inconclusive");
}

static void learn(struct stage *stage, struct actor *actor, const struct entry *entry)
{
    const struct value *captures = value_get(actor->intent->subject.section, "capture");
    enum role role = entry->exchange->role;

    if (role == ROLE_REQUEST && actor->has_succeeded)
        return;
    if (role == ROLE_REQUEST) {
        actor->has_succeeded = true;
        intent_set(actor->intent, "id", entry->id);
        probe_earn(stage, actor, 1);
    }
    if (role == ROLE_UPDATE)
        actor->used_version = intent_get(actor->intent, "version");
    if (role != ROLE_REQUEST && role != ROLE_READ)
        return;
    actor->state = entry->state;
    actor->version = entry->version;
    intent_set(actor->intent, "version", entry->version);
    FOR_MEMBERS (capture, captures)
        intent_set(actor->intent, capture->key->text, response_read(entry->exchange, capture->value));
}

struct entry call_absorb(struct stage *stage, struct actor *actor, const struct attempt *attempt)
{
    const struct value *section = actor->intent->subject.section;
    struct exchange *exchange = attempt->exchange;
    struct entry entry = {.exchange = exchange,
                          .ref = actor->intent->ref,
                          .is_admitted = attempt_is_admitted(attempt, stage->context.run->contract)};

    exchange_hold(exchange, stage->context.arena);
    actor->last = exchange;
    if (exchange->role == ROLE_REQUEST && !actor->has_sent) {
        actor->has_sent = true;
        actor->first_sent = exchange->started;
    }
    if (!entry.is_admitted) {
        actor->failure = exchange;
        return entry;
    }
    entry.id = response_read(exchange, value_get(section, "id"));
    entry.version = response_read(exchange, value_get(section, "version"));
    entry.state = value_get(section, "lifecycle") || value_get(section, "rollback")
                      ? response_read(exchange, value_get(section, "state"))
                      : NULL;
    learn(stage, actor, &entry);
    return entry;
}

static bool differs(const struct value *a, const struct value *b)
{
    return a && b ? !value_equal(a, b) : a != b;
}

int call_read(struct entry *out, struct step *step)
{
    struct actor *actor = step->actor;
    const struct value *state = actor->state, *version = actor->version;
    bool is_first = !actor->last || actor->last->role != ROLE_READ;
    struct attempt attempt = {.actor = actor};
    struct outgoing outgoing;

    if (plan_call(&outgoing, step, value_string(step->context->arena, "read")) < 0 ||
        client_send(&attempt.exchange, step->context, &outgoing) < 0)
        return -1;
    *out = call_absorb(step->stage, actor, &attempt);
    exchange_release(attempt.exchange);
    if (out->is_admitted && (is_first || differs(state, out->state) || differs(version, out->version)))
        recording_add(&step->stage->recording, *out);
    return 0;
}

static int refuse(struct step *step, const struct attempt *attempt)
{
    double lateness = attempt->exchange->finished - step->actor->first_sent;
    bool has_moved = false;

    if (value_is_true(step_get(step, "unless_moved")) &&
        follow_has_moved(&has_moved, step, step->context->run->limits.settle) < 0)
        return -1;
    attempt_fail(step->context, attempt, step_get(step, "gets"));
    if (!has_moved && !(step_get(step, "not_after") && lateness > value_seconds(step_get(step, "not_after"))))
        return -1;
    step->context->finding.is_worth_another_try = true;
    return finding_unsure(&step->context->finding, "%s",
                          has_moved ? "the resource kept moving on by itself before the request arrived"
                                    : "the request could not be sent in time");
}

/* Asks again for as long as `until` says, and for `settle` while a used key is in flight. */
static int call_once(struct step *step, const struct outgoing *outgoing)
{
    const struct run *run = step->context->run;
    const struct value *wanted = step_get(step, "gets"), *until = step_get(step, "until");
    struct polling polling = polling_start(step->context, until ? value_seconds(until) : run->limits.settle);
    struct attempt attempt = {.actor = step->actor};
    struct entry entry;
    bool fits, was_refused = false;

    do {
        struct exchange *before = attempt.exchange;

        attempt.reuses_key = outgoing->role == ROLE_REQUEST && step->actor->has_sent;
        if (action_try(&attempt.exchange, step->context, outgoing) < 0)
            return -1;
        fits = attempt_gets(&attempt, wanted, run->contract);
        entry = call_absorb(step->stage, step->actor, &attempt);
        exchange_let_go(attempt.exchange, step->context->arena);
        if (was_refused && !entry.is_admitted)
            exchange_let_go(before, step->stage->context.arena);
        was_refused = !entry.is_admitted;
    } while (!fits && (until || attempt_is_in_flight(&attempt, run->contract)) && polling_goes_on(&polling));
    recording_add(&step->stage->recording, entry);
    if (!fits)
        return case_interrupted(step->context) < 0 ? -1 : refuse(step, &attempt);
    /* An operation that fails part-way may say so at once, and still name what it made. */
    if (entry_is_named(&entry, "failing") && !entry.is_admitted)
        intent_set(step->actor->intent, "id",
                   response_read(attempt.exchange, value_get(step_section(step), "id")));
    if (step_expect(step, step->context, attempt.exchange, outgoing->scope) < 0)
        return -1;
    return step_capture(step, step->context, attempt.exchange, outgoing->scope);
}

static int call_together(struct step *step, const struct outgoing *outgoing, size_t count)
{
    struct outgoing *copies = ARENA_ARRAY(step->context->arena, struct outgoing, count);
    struct exchange **exchanges;
    size_t responded;
    int rc = 0;

    for (size_t i = 0; i < count; i++)
        copies[i] = *outgoing;
    if (client_race(&exchanges, &responded, step->context, copies, count) < 0)
        return -1;
    for (size_t i = 0; i < responded; i++) {
        struct attempt attempt = {step->actor, exchanges[i], true};

        recording_add(&step->stage->recording, call_absorb(step->stage, step->actor, &attempt));
        if (rc == 0 && !attempt_gets(&attempt, step_get(step, "gets"), step->context->run->contract))
            rc = attempt_fail(step->context, &attempt, step_get(step, "gets"));
    }
    return rc;
}

/* The plain JSON body must fit request_schema, and the edited one must not. */
static int require_violation(struct step *step, const struct outgoing *edited)
{
    const struct schema *schema = schema_of(value_get(step_section(step), "request_schema"));
    struct outgoing plain = call_plain(step->actor);
    struct case_context *context = step->context;
    struct violation violation;
    const struct value *body;

    if (!schema || !value_get(edited->request, "json"))
        return 0;
    if (request_fields(&body, context, &plain) < 0)
        return -1;
    if (schema_validate_body(&violation, context->arena, schema, body, DIRECTION_REQUEST) != MATCH_YES)
        return finding_unsure(&context->finding, "the plain request does not fit request_schema: %s",
                              violation_describe(context->arena, &violation));
    if (request_fields(&body, context, edited) < 0)
        return -1;
    if (schema_validate_body(&violation, context->arena, schema, body, DIRECTION_REQUEST) != MATCH_NO)
        return finding_skip(&context->finding, "request_schema rejects none of the edits");
    return 0;
}

int step_call(struct step *step)
{
    struct outgoing outgoing;

    if (plan_call(&outgoing, step, step_get(step, "call")) < 0)
        return -1;
    add_noise(&outgoing, step);
    if (value_is_true(step_get(step, "only_if_invalid")) && require_violation(step, &outgoing) < 0)
        return -1;
    if (value_is_true(step_get(step, "together")))
        return call_together(step, &outgoing, step_repeat(step));
    for (size_t i = 0; i < step_repeat(step); i++)
        if (call_once(step, &outgoing) < 0)
            return -1;
    return 0;
}
