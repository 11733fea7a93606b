/* Follows a case's calls and deliveries, and keeps a trail for each of its resources. */
#include "trail.h"

#include "kontrak/model/idempotency.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/runtime/sending.h"

#include <string.h>

/* What a key's text stands for in this round. */
struct round_key {
    const struct value *text, *key;
};

struct journal {
    struct case_observer observer;
    struct case_run *run;
    unsigned hasty;
    bool is_provoked;

    struct trail **trails;
    size_t trail_count;
    struct round_key *keys;
    size_t key_count;
};

const char *rule_id(enum rule rule)
{
    static const char *const ids[] = {"explore.keys", "explore.effects", "explore.states",
                                      "explore.invariants"};

    return ids[rule];
}

static struct trail *trail_of(struct journal *journal, struct actor *actor)
{
    struct case_run *run = journal->run;
    struct arena *arena = run->context.arena;

    for (size_t i = 0; i < journal->trail_count; i++)
        if (journal->trails[i]->actor == actor)
            return journal->trails[i];

    struct trail *trail = ARENA_NEW(arena, struct trail);
    const struct topic *topic = topic_new(arena, run->context.run->contract, actor->plan->subject);

    *trail =
        (struct trail){arena, run, actor, topic, run->context.run->limits.settle, .initial = topic->initial};
    ARENA_PUSH(arena, journal->trails, journal->trail_count, trail);
    return trail;
}

/* An intent's own key is fresh already. */
static const struct value *key_in_round(struct journal *journal, const struct actor *actor,
                                        const struct value *text)
{
    struct case_run *run = journal->run;

    for (size_t i = 0; i < run->plan->intent_count; i++)
        if (run->actors[i] && value_has_text(intent_get(run->actors[i]->intent, "key"), text))
            return text;
    for (size_t i = 0; i < journal->key_count; i++)
        if (value_has_text(journal->keys[i].text, text))
            return journal->keys[i].key;

    struct round_key fresh = {text, intent_fresh_key(actor->intent, 0)};

    ARENA_PUSH(run->context.arena, journal->keys, journal->key_count, fresh);
    return fresh.key;
}

/* A repeated key repeats its body, so what may change in the meantime is fixed as it is now. */
static const struct scope *pin(const struct trail *trail, const struct entry *entry)
{
    const struct outgoing *outgoing = &entry->outgoing;
    struct arena *arena = trail->arena;
    struct scope *scope = ARENA_NEW(arena, struct scope);
    struct value *variables = value_map(arena);

    *scope = (struct scope){.parent = outgoing->scope, .variables = variables};
    if (outgoing->key)
        value_set(arena, variables, "key", outgoing->key);
    if (entry->kind == MOVE_REQUEST)
        return scope;
    if (entry->version)
        value_set(arena, variables, "version", entry->version);
    FOR_MEMBERS (capture, value_get(trail->topic->operation, "capture"))
        if (intent_get(outgoing->intent, capture->key->text))
            value_set(arena, variables, capture->key->text, intent_get(outgoing->intent, capture->key->text));
    /* Two refunds are two, so they do not share the intent's ${uuid()}. */
    if (template_mentions(outgoing->request, "uuid")) {
        struct draws *draws = ARENA_NEW(arena, struct draws);

        draws->arena = arena;
        scope->resolve = draws_resolve;
        scope->context = draws;
    }
    return scope;
}

static struct entry entry_of_call(const struct trail *trail, const struct outgoing *outgoing)
{
    const struct topic *topic = trail->topic;
    struct entry entry = {MOVE_REQUEST, .name = topic->subject.name, .outgoing = *outgoing};

    if (outgoing->role == ROLE_READ || outgoing->role == ROLE_UPDATE) {
        entry.kind = outgoing->role == ROLE_READ ? MOVE_READ : MOVE_UPDATE;
        entry.name = role_name(outgoing->role);
    }
    for (size_t i = 0; i < value_count(topic->actions) && outgoing->role == ROLE_ACTION; i++)
        if (value_get(topic->actions->members[i].value, "request") == outgoing->request)
            entry =
                (struct entry){MOVE_ACTION, i, topic->actions->members[i].key->text, .outgoing = *outgoing};
    if (outgoing->key && outgoing->sets_key && operation_has_key(topic->operation))
        entry.key = outgoing->key->text;
    else if (entry.kind == MOVE_REQUEST && value_get(topic->operation, "idempotency") &&
             !operation_has_key(topic->operation))
        entry.key = trail->actor->intent->ref;
    if (entry.kind != MOVE_REQUEST &&
        action_mentions(outgoing->request, "version", trail->run->script->traits.contract))
        entry.version = scope_get(trail->arena, outgoing->scope, "version");
    return entry;
}

static struct entry entry_of_event(const struct trail *trail, const struct copy *copy,
                                   const struct sending *sending)
{
    const struct webhook *webhook = copy->delivery.webhook;
    const char *state = value_text(value_item(trail->topic->sequence, webhook->rank));

    return (struct entry){MOVE_EVENT,
                          webhook->rank,
                          arena_printf(trail->arena, "event %s", state),
                          value_text(scope_get(trail->arena, &webhook->scope, "event_id")),
                          .delivery = {.webhook = webhook},
                          .event = sending->event};
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static struct entry *twin_of(const struct trail *trail, const struct entry *entry)
{
    for (size_t i = 0; i < trail->entry_count && entry->key; i++) {
        struct entry *each = trail->entries[i];

        if (each->kind == entry->kind && each->which == entry->which && is_same_text(each->key, entry->key) &&
            (entry->kind == MOVE_EVENT || is_same_text(each->outgoing.as, entry->outgoing.as)))
            return each;
    }
    return NULL;
}

static struct entry *add_entry(struct journal *journal, struct trail *trail, struct entry written)
{
    struct entry *entry = trail_add_entry(trail, written);
    const struct outgoing *sent = &written.outgoing;

    if (entry->kind == MOVE_EVENT)
        entry->outgoing = delivery_outgoing(&entry->delivery);
    else
        entry->outgoing = (struct outgoing){
            sent->role,     .request = sent->request,   .intent = sent->intent, .scope = pin(trail, entry),
            .as = sent->as, .sets_key = sent->sets_key, .key = sent->key,       .edits = sent->edits};
    entry->outgoing.takes_drop = entry->outgoing.expects_gateway_error = true;
    entry->outgoing.tells_of_load = !journal->is_provoked;
    entry->is_provoked = journal->is_provoked;
    return entry;
}

/* A `deliver` has had to make the resource, and that was the actor's last response. */
static int note_implied_request(struct journal *journal, struct trail *trail, struct case_context *context)
{
    struct actor *actor = trail->actor;

    if (trail->entry_count > 0 || !trail->topic->operation || !actor->last)
        return 0;

    struct outgoing outgoing = operation_outgoing(actor);
    struct entry *entry = add_entry(journal, trail, entry_of_call(trail, &outgoing));

    trail_record(trail, entry, &(struct attempt){.actor = actor, .exchange = actor->last});
    trail->lacks_baseline = true;
    return ending_prepare(trail, context, entry);
}

/* An event that is forged, or about another resource, is none. */
static bool is_move(const struct copy *copy, const struct sending *sending)
{
    const struct value *resource = intent_get(sending->actor->intent, "resource_id");

    if (copy->outgoing.role != ROLE_WEBHOOK)
        return copy->outgoing.role <= ROLE_ACTION;
    return sending->event &&
           value_has_text(resource, scope_get(sending->run->context.arena, &copy->delivery.webhook->scope,
                                              "resource_id"));
}

static int before_copy(struct copy *copy, struct case_context *context, const struct sending *sending)
{
    struct journal *journal = (struct journal *)sending->run->observer;
    struct outgoing *outgoing = &copy->outgoing;
    bool is_event = outgoing->role == ROLE_WEBHOOK;

    copy->note = NULL;
    if (!is_move(copy, sending))
        return 0;

    struct trail *trail = trail_of(journal, sending->actor);

    if (is_event && note_implied_request(journal, trail, context) < 0)
        return -1;
    if (outgoing->key && outgoing->sets_key)
        outgoing->key = key_in_round(journal, sending->actor, outgoing->key);

    struct entry written = is_event ? entry_of_event(trail, copy, sending) : entry_of_call(trail, outgoing);
    struct entry *entry = twin_of(trail, &written);

    if (!entry && ending_prepare(trail, context, entry = add_entry(journal, trail, written)) < 0)
        return -1;
    if (!is_event)
        outgoing->scope = entry->outgoing.scope;
    /* With nothing expected of it, whatever a gateway did is an unknown outcome like any other. */
    if (!sending->step->expect.is_given) {
        outgoing->takes_drop = outgoing->expects_gateway_error = true;
        outgoing->tells_of_load = !journal->is_provoked;
    }
    entry->is_altered |= outgoing->as || outgoing->edits || (outgoing->sets_key && !outgoing->key);
    entry->is_expected |= sending->step->expect.names_status;
    entry->is_provoked |= journal->is_provoked && !trail_success(trail, entry);
    if (!sending->step->is_in_race && !sending->step->is_together)
        outgoing->replica = entry_next_replica(trail, entry);
    copy->note = entry;
    return 0;
}

static void after_copy(const struct copy *copy, const struct attempt *attempt, const struct sending *sending)
{
    if (copy->note)
        trail_record(trail_of((struct journal *)sending->run->observer, sending->actor), copy->note, attempt);
}

/* What comes next needs the resource, whose request has had no response that names it. */
static int before_step(struct case_run *run, const struct step *step)
{
    struct journal *journal = (struct journal *)run->observer;

    journal->is_provoked |= strcmp(step_verb(step->kind), "stub") == 0;
    for (size_t i = 0; i < journal->trail_count; i++) {
        struct trail *trail = journal->trails[i];
        struct entry *first = trail->entries[0];
        const struct record *last = trail_last(trail, first);

        if (first->kind != MOVE_REQUEST || !first->key || trail->actor->has_resource || !last ||
            !(record_is_open(trail, last) || last->may_be_conflict) || first->is_altered || first->is_stuck ||
            first->keeps_failing)
            continue;
        if ((step->needs_id || trail->actor->plan->has_deliveries) && retry_until_known(trail, first) < 0)
            return -1;
    }
    return 0;
}

static void after_steps(struct case_run *run)
{
    struct journal *journal = (struct journal *)run->observer;

    /* The invariants' steps, and `finally`, are no part of the history. */
    run->observer = NULL;
    *run->activity = "judging the history";
    for (size_t i = 0; i < journal->trail_count && run->context.finding.verdict != VERDICT_FAIL; i++)
        trail_settle(journal->trails[i], journal->hasty);
}

struct journal *journal_attach(struct case_run *run, unsigned hasty)
{
    struct journal *journal = ARENA_NEW(run->context.arena, struct journal);

    *journal = (struct journal){{before_step, before_copy, after_copy, after_steps}, run, .hasty = hasty};
    run->observer = &journal->observer;
    return journal;
}

static const struct trail *worst_trail(const struct journal *journal, enum rule rule)
{
    const struct trail *worst = NULL;

    for (size_t i = 0; i < journal->trail_count; i++)
        if (!worst || journal->trails[i]->rulings[rule].verdict > worst->rulings[rule].verdict)
            worst = journal->trails[i];
    return worst;
}

const struct ruling *journal_ruling(const struct journal *journal, enum rule rule)
{
    const struct trail *trail = worst_trail(journal, rule);
    const struct finding *finding = &journal->run->context.finding;

    if (trail)
        return &trail->rulings[rule];

    struct ruling *none = ARENA_NEW(finding->arena, struct ruling);

    *none = (struct ruling){VERDICT_INCONCLUSIVE, .message = finding->message};
    if (finding->verdict == VERDICT_PASS)
        none->message = "the history has no call, and no genuine event about the intent's resource";
    return none;
}

void journal_report(struct finding *finding, const struct journal *journal, enum rule rule)
{
    const struct ruling *ruling = journal_ruling(journal, rule);
    const struct trail *trail = worst_trail(journal, rule);

    finding_set(finding, ruling->verdict, "%s", ruling->message);
    finding_compare(finding, ruling->expected, ruling->actual);
    finding->fix = ruling->fix;
    if (ruling->decisive)
        finding_cite(finding, ruling->decisive);
    if (trail && ruling->verdict == VERDICT_FAIL)
        finding_add_figure(finding, "timeline", timeline_of(finding->arena, trail, ruling->decisive));
}

void journal_conclude(struct journal *journal)
{
    struct finding *finding = &journal->run->context.finding;
    enum rule worst = 0;

    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (journal_ruling(journal, rule)->verdict > journal_ruling(journal, worst)->verdict)
            worst = rule;
    if (journal_ruling(journal, worst)->verdict <= finding->verdict)
        return;
    *finding = finding_new(finding->arena);
    journal_report(finding, journal, worst);
    if (finding->verdict == VERDICT_FAIL)
        finding->message = arena_printf(finding->arena, "%s (%s)", finding->message, rule_id(worst));
}
