/* call: OPERATION
 * Sends the operation's `request` with the intent's key, after its `setup`. Calling it again sends a
 * duplicate.
 *
 * call: OPERATION.NAME
 * Sends its `read`, its `update` or an action for the intent's resource, under a fresh key that the step's
 * copies share. An action is also OPERATION.actions.NAME, and a built-in check has
 * OPERATION.rollback.compensate.
 *
 * Only for built-in checks:
 *   remove           JSONPaths of members to leave out of the body
 *   encode           another way to write the body
 *   altered          how the credentials are: see identity_authorize()
 *   id               `unknown`, or the intent whose id is used
 *   only_if_invalid  the case does not apply unless request_schema rejects the edited body
 *   unless_moved     a failure is worth another try if the resource had moved on by itself
 *   unless_known     a hurried case leaves this read out, if the first response told the same
 *   query            other values for parameters of the query
 *   key: fresh       a new key, in the operation's format
 *   hangup_at        what share of a plain request's time it waits before its `hangup`
 *   reconnect        each copy has a connection of its own
 *   unwatched        no watcher judges the response
 *   keeps_id         even a failure may name the resource */
#include "kontrak/cases/lookalike.h"
#include "kontrak/model/idempotency.h"
#include "kontrak/model/payload.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/runtime/sending.h"
#include "kontrak/runtime/state_poll.h"
#include "kontrak/schema/schema.h"

#include <string.h>

struct call_step {
    struct request_step copies;
    struct route route;
    const struct value *edits, *removals, *query;
    const struct value *key; /* a template, in place of the usual one */
    bool has_no_key, has_fresh_key;
    const char *as;
    bool is_stale;

    enum encoding encoding;
    double hangup_at;
    bool reconnects, is_unwatched;
    const char *alteration;
    const struct intent_plan *id_of;
    bool has_unknown_id, only_if_invalid, unless_moved, unless_known, keeps_id;
};

static const struct step_key keys[] = {
    {"call", "word",
     "Sends an operation's request, or with OPERATION.NAME its read, its update or an action."},
    {"edit", "edits", "Edits to the body, written as in vary."},
    {"key", "idempotency_key", "The idempotency key's text, or none."},
    {"as", "word", "Another identity, or nobody."},
    {"version", "resource_version", "With stale, the version before the latest is sent."},
    {"remove", "jsonpaths", NULL},
    {"encode", "encoding", NULL},
    {"altered", "word", NULL},
    {"id", "word", NULL},
    {"only_if_invalid", "boolean", NULL},
    {"unless_moved", "boolean", NULL},
    {"unless_known", "boolean", NULL},
    {"query", "query", NULL},
    {"hangup_at", "number", NULL},
    {"reconnect", "boolean", NULL},
    {"unwatched", "boolean", NULL},
    {"keeps_id", "boolean", NULL},
    {0},
};

static struct route route_named(const struct value *operation, const char *name, bool is_built_in)
{
    static const char prefix[] = "actions.";
    const struct value *actions = value_get(operation, "actions"), *action = value_get(actions, name);

    if (!*name)
        return route_of_request(operation);
    if (strcmp(name, "read") == 0 && value_get(operation, "read"))
        return route_of_read(operation);
    if (strcmp(name, "update") == 0 && value_get(operation, "update"))
        return (struct route){ROLE_UPDATE, value_get(operation, "update")};
    if (is_built_in && strcmp(name, "rollback.compensate") == 0)
        return (struct route){ROLE_COMPENSATE, value_at(operation, name)};
    if (strncmp(name, prefix, strlen(prefix)) == 0 && value_get(actions, name + strlen(prefix)))
        action = value_get(actions, name + strlen(prefix));
    return (struct route){ROLE_ACTION, value_get(action, "request")};
}

static const struct value *callable_names(const struct step_source *source)
{
    static const char *const plain[] = {"read", "update"};
    struct value *names = value_list(source->arena);

    FOR_MEMBERS (operation, value_get(source->contract->root, "operations")) {
        const char *name = operation->key->text;

        value_append(source->arena, names, operation->key);
        for (size_t i = 0; i < COUNT_OF(plain); i++)
            if (value_get(operation->value, plain[i]))
                value_append(
                    source->arena, names,
                    value_string(source->arena, arena_printf(source->arena, "%s.%s", name, plain[i])));
        FOR_MEMBERS (action, value_get(operation->value, "actions"))
            value_append(
                source->arena, names,
                value_string(source->arena, arena_printf(source->arena, "%s.%s", name, action->key->text)));
    }
    return names;
}

static void parse_route(struct call_step *call, struct step_source *source)
{
    struct subject operation;
    const char *rest;

    if (step_find_operation(&operation, &rest, source, source->argument->text))
        call->route = route_named(operation.section, rest, source->is_built_in);
    if (!call->route.request) {
        step_refuse_name(source, source->argument,
                         "an operation, or the read, the update or an action of one", callable_names(source));
        return;
    }
    step_bind(source, operation);
    call->copies.step.needs_id =
        call->route.role != ROLE_REQUEST && template_mentions(call->route.request, "id");
    if (call->copies.step.needs_id && !source->intent->is_made)
        step_refuse(source, "call", "needs the ${id} of the intent \"%s\"; call %s for that intent first",
                    source->intent->name, operation.name);
}

/* A key is left to be refused where the request has no use for it. */
static void parse_changes(struct call_step *call, struct step_source *source)
{
    const struct value *request = call->route.request;
    bool has_fields = payload_fields(request) != NULL;
    bool has_key = call->route.role != ROLE_READ && operation_has_key(source->intent->subject.section);

    if (!has_fields && !source->is_built_in && step_has(source, "edit"))
        step_refuse(source, "edit", "needs a request with json or form");
    if (!has_key && !template_mentions(request, "key") && step_has(source, "key"))
        step_refuse(source, "key", "needs a request that carries an idempotency key");
    if (!source->is_built_in && !template_mentions(request, "version") && step_has(source, "version"))
        step_refuse(source, "version", "needs a request that uses ${version}");
    call->edits = step_take(source, "edit");
    call->key = step_take(source, "key");
    call->has_no_key = value_is_text(call->key, "none");
    call->has_fresh_key = source->is_built_in && value_is_text(call->key, "fresh");
    if (call->has_fresh_key)
        call->key = NULL;
    call->as = step_take_identity(source, "as");
    call->is_stale = step_take_text(source, "version") != NULL;
}

static void parse(struct step *step, struct step_source *source)
{
    struct call_step *call = (struct call_step *)step;

    parse_route(call, source);
    parse_changes(call, source);

    const char *id = step_take_text(source, "id");

    call->has_unknown_id = id && strcmp(id, "unknown") == 0;
    if (id && !call->has_unknown_id)
        call->id_of = step_intent_named(source, id);
    call->removals = step_take(source, "remove");
    call->encoding = encoding_named(step_take_text(source, "encode"));
    call->alteration = step_take_text(source, "altered");
    call->only_if_invalid = step_take_flag(source, "only_if_invalid");
    call->unless_moved = step_take_flag(source, "unless_moved");
    call->unless_known = step_take_flag(source, "unless_known");
    call->query = step_take(source, "query");
    call->hangup_at = step_take_quantity(source, "hangup_at").value;
    call->reconnects = step_take_flag(source, "reconnect");
    call->is_unwatched = step_take_flag(source, "unwatched");
    call->keeps_id = step_take_flag(source, "keeps_id");
    source->intent->is_made |= call->route.role == ROLE_REQUEST;
    request_step_parse(&call->copies, source, true);
    if (call->route.role == ROLE_REQUEST && !call->as && !call->alteration)
        source->intent->copies += request_step_copies(&call->copies, source->contract);
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct call_step *call = (const struct call_step *)step;
    double copies = request_step_copies(&call->copies, traits->contract);

    traits_identity(traits, call->as);
    if (call->route.role == ROLE_REQUEST)
        traits_calls(traits, step->intent->subject.section, copies);
    else
        traits_poll(traits, call->route.request, copies);
    if (call->unless_moved)
        traits_poll(traits, value_get(step->intent->subject.section, "read"), 1);
    request_step_traits(traits, &call->copies, call->route.request);
}

static int fill_key(const struct value **out, struct case_context *context, const struct value *key,
                    const struct scope *scope)
{
    struct error err = {0};
    struct bytes text;

    if (template_text(&text, context->arena, key, scope, NULL, &err) < 0)
        return finding_error(&context->finding, &err);
    if (strcspn(text.data, "\r\n") != text.length)
        return finding_unsure(&context->finding, "a key may not hold a line break or a NUL");
    *out = value_from_bytes(context->arena, text);
    return 0;
}

static int shape_copy(struct copy *copy, struct case_context *context, const struct sending *sending)
{
    const struct call_step *call = (const struct call_step *)sending->step;
    struct outgoing *outgoing = &copy->outgoing;
    struct error err = {0};

    if (call->edits && template_fill(&outgoing->edits, context->arena, call->edits, &copy->scope, &err) < 0)
        return finding_error(&context->finding, &err);
    if (!call->key || call->has_no_key)
        return 0;
    if (fill_key(&outgoing->key, context, call->key, &copy->scope) < 0)
        return -1;

    struct value *variables = value_map(context->arena);

    value_set(context->arena, variables, "key", outgoing->key);
    outgoing->scope = scope_with(context->arena, outgoing->scope, variables);
    return 0;
}

static int override_names(struct value *overrides, const struct call_step *call, struct case_run *run,
                          const struct actor *actor)
{
    struct finding *finding = &run->context.finding;
    struct arena *arena = run->context.arena;
    struct actor *owner;

    if (call->has_unknown_id && !call->copies.step.needs_id)
        return finding_skip(finding, "the %s does not use ${id}", role_name(call->route.role));
    if (call->has_unknown_id)
        value_set(arena, overrides, "id", lookalike_id(arena, intent_get(actor->intent, "id")));
    if (call->id_of && intent_begin(&owner, run, call->id_of) < 0)
        return -1;
    if (call->id_of && intent_get(owner->intent, "id"))
        value_set(arena, overrides, "id", intent_get(owner->intent, "id"));
    /* A history is judged by the version that was sent, whichever that is. */
    if (call->is_stale && !actor->previous_version && run->observer && !call->copies.expect.is_given)
        return 0;
    if (call->is_stale && !actor->previous_version)
        return finding_unsure(finding, "the intent has seen only one version, so none is stale");
    if (call->is_stale)
        value_set(arena, overrides, "version", actor->previous_version);
    return 0;
}

/* Two steps that give the same text share a key. */
static int note_key(struct sending *sending, const struct call_step *call)
{
    struct case_run *run = sending->run;
    const struct value *key;

    sending->reuses_key =
        !call->key && !call->has_fresh_key && call->route.role == ROLE_REQUEST && sending->actor->has_sent;
    if (call->has_no_key)
        sending->outgoing.key = NULL;
    if (!call->key || call->has_no_key || template_mentions(call->key, "n"))
        return 0;
    if (fill_key(&key, &run->context, call->key, sending->scope) < 0)
        return -1;
    if (value_has_text(intent_get(sending->actor->intent, "key"), key))
        sending->reuses_key = sending->actor->has_sent;
    sending->reuses_key |= value_has_text(run->given_keys, key);
    value_append(run->context.arena, run->given_keys, key);
    return 0;
}

/* What a user makes as another identity is that one's: it has its `vars`, and it is probed and cleaned up as
 * it. */
static bool makes_for_other(const struct call_step *call, const struct sending *sending)
{
    return call->as && strcmp(call->as, "nobody") != 0 && call->route.role == ROLE_REQUEST &&
           !sending->run->script->is_built_in;
}

static int prepare(struct sending *sending)
{
    const struct call_step *call = (const struct call_step *)sending->step;
    struct case_run *run = sending->run;
    struct outgoing *outgoing = &sending->outgoing;
    struct value *overrides = value_map(run->context.arena);

    if (intent_set_up(&sending->actor, run, call->copies.step.intent) < 0)
        return -1;

    struct actor view = *sending->actor;

    if (makes_for_other(call, sending))
        view.intent = intent_as(view.intent, run->context.run, call->as);
    if (operation_aim(outgoing, overrides, &run->context, &view, call->route) < 0 ||
        override_names(overrides, call, run, &view) < 0)
        return -1;
    if (call->route.role == ROLE_REQUEST && !view.has_succeeded)
        sending->actor->owner = view.intent;
    outgoing->as = call->as;
    outgoing->alteration = call->alteration;
    outgoing->removals = call->removals;
    outgoing->query_edits = call->query;
    outgoing->needs_own_connection = call->reconnects;
    outgoing->is_unwatched = call->is_unwatched;
    if (call->has_fresh_key) {
        outgoing->key = intent_fresh_key(view.intent, 0);
        value_set(run->context.arena, overrides, "key", outgoing->key);
    }
    outgoing->edits_must_change = run->script->is_built_in;
    outgoing->encoding = call->encoding;
    sending->scope = actor_step_scope(run, sending->actor, outgoing->scope);
    sending->shape_copy = shape_copy;
    return note_key(sending, call);
}

/* The plain JSON body must fit request_schema, and the edited one must not. */
static int require_violation(const struct sending *sending, const struct call_step *call)
{
    const struct schema *schema =
        schema_of(value_get(sending->actor->intent->subject.section, "request_schema"));
    struct case_context *context = &sending->run->context;
    struct outgoing plain = sending->outgoing, edited = sending->outgoing;
    struct violation violation;
    const struct value *body;
    struct error err = {0};

    if (!schema || !value_get(plain.request, "json"))
        return 0;
    plain.removals = NULL;
    if (request_fields(&body, context, &plain) < 0)
        return -1;
    if (schema_validate_body(&violation, context->arena, schema, body, DIRECTION_REQUEST) != MATCH_YES)
        return finding_unsure(&context->finding, "the plain request does not fit request_schema: %s",
                              violation_describe(context->arena, &violation));
    if (call->edits && template_fill(&edited.edits, context->arena, call->edits, sending->scope, &err) < 0)
        return finding_error(&context->finding, &err);
    if (request_fields(&body, context, &edited) < 0)
        return -1;
    if (schema_validate_body(&violation, context->arena, schema, body, DIRECTION_REQUEST) != MATCH_NO)
        return finding_skip(&context->finding, "request_schema rejects none of the edits");
    return 0;
}

/* A key need not outlive its ttl, so a duplicate that came later proves no fault. */
static bool came_too_late(const struct sending *sending, bool has_failed)
{
    const struct actor *actor = sending->actor;
    const struct value *operation = actor->intent->subject.section,
                       *ttl = value_at(operation, "idempotency.ttl");

    if (!ttl || !sending->reuses_key || !sending->run->script->is_built_in ||
        actor->last->finished - actor->first_sent <= value_seconds(ttl))
        return false;

    const struct value *id = response_read(actor->last, value_get(operation, "id"));

    return has_failed || (id && !value_has_text(intent_get(actor->intent, "id"), id));
}

static int run_call(struct case_run *run, const struct step *step)
{
    const struct call_step *call = (const struct call_step *)step;
    struct finding *finding = &run->context.finding;
    struct sending sending = {0};

    if (sending_begin(&sending, run, &call->copies) < 0 ||
        (call->only_if_invalid && require_violation(&sending, call) < 0))
        return -1;

    struct actor *actor = sending.actor;
    bool had_succeeded = actor->has_succeeded;

    if (call->unless_known && resource_needs_no_read(run, actor))
        return 0;
    /* It waits behind no other request either. */
    sending.outgoing.is_unbounded |= call->unless_moved && resource_needs_no_read(run, actor);
    sending.outgoing.hang_up_after +=
        call->hangup_at * operation_usual_time(run, actor->intent->subject.section);

    int rc = sending_play(&sending);

    if (had_succeeded && finding->verdict != VERDICT_INCONCLUSIVE && came_too_late(&sending, rc < 0)) {
        finding->is_worth_another_try = finding->is_past_ttl = true;
        return finding_unsure(finding, "the duplicate could not be sent within idempotency.ttl");
    }
    if (rc < 0)
        return call->unless_moved ? resource_excuse_failure(run, actor) : -1;
    if (call->keeps_id && !actor->was_last_admitted)
        intent_set(actor->intent, "id",
                   response_read(actor->last, value_get(actor->intent->subject.section, "id")));
    return 0;
}

const struct step_kind call_kind = {.keys = keys,
                                    .shared_keys = request_step_keys,
                                    .size = sizeof(struct call_step),
                                    .activity = "calling",
                                    .parse = parse,
                                    .traits = add_traits,
                                    .run = run_call,
                                    .prepare = prepare};
