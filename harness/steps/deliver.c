/* deliver: STATE
 * Delivers the receiver's signed event for that state. Delivering a state again repeats the same event.
 *
 * deliver: unacknowledged
 * Delivers again, in their order, the intent's genuine events that got no 2xx.
 *
 * Only for built-in checks:
 *   encode      another way to write the body
 *   change      one of `enum webhook_change`
 *   ahead       how far the signed timestamp lies in the future
 *   timestamp   text in its place
 *   split       the body is written in two pieces
 *   anew        it is another event for that state, and comes after the last
 *   same_time   all of the intent's events carry one time
 *   with        intents whose events for that state follow in the same batch; `lead_up` has begun them
 *   forged      the one of those whose item has the wrong secret
 * There, unacknowledged events come again and again for `limits.settle`, as a provider's do. */
#include "kontrak/client/target_clock.h"
#include "kontrak/model/event.h"
#include "kontrak/runtime/events.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/sending.h"

#include <math.h>

enum { OLDEST_COPY_SECONDS = 2 };

struct deliver_step {
    struct request_step copies;
    size_t rank;
    bool is_redelivery;
    enum forgery forgery;
    struct quantity age;
    const struct value *vars;

    enum encoding encoding;
    enum webhook_change change;
    double ahead;
    const char *timestamp;
    bool is_split, is_anew, has_same_time;
    const struct intent_plan **others;
    size_t other_count, forged_item;
};

/* What the copies of one delivery share. */
struct dispatch {
    struct delivery delivery;
    const struct webhook *plain; /* without the step's `vars` */
};

static const struct step_key keys[] = {
    {"deliver", "word",
     "Delivers the receiver's signed event for a state, or the unacknowledged ones again."},
    {"forge", "forgery", "What is wrong with the signature."},
    {"age", "duration", "How old the signed timestamp is."},
    {"vars", "vars", "Variables for the event."},
    {"encode", "encoding", NULL},
    {"change", "word", NULL},
    {"ahead", "duration", NULL},
    {"timestamp", "word", NULL},
    {"split", "boolean", NULL},
    {"anew", "boolean", NULL},
    {"same_time", "boolean", NULL},
    {"with", "words", NULL},
    {"forged", "word", NULL},
    {0},
};

static void check_vars(const struct deliver_step *deliver, struct step_source *source)
{
    const struct value *whole = value_get(source->contract->root, "receiver");

    if (!whole || !deliver->vars)
        return;

    /* The set-up has run before the step's variables are set. */
    struct value *receiver = value_clone(source->arena, whole);

    value_remove(receiver, "setup");
    FOR_MEMBERS (variable, deliver->vars) {
        const char *name = variable->key->text;
        bool is_own = value_is_text(variable->key, "resource_id") || value_is_text(variable->key, "event_id");

        if (!source->is_built_in && !is_own && !action_mentions(receiver, name, source->contract))
            step_refuse_at(source, variable->key->place, "the receiver's event does not use ${%s}", name);
    }
}

static void parse_batch(struct deliver_step *deliver, struct step_source *source)
{
    const char *forged = step_take_text(source, "forged");

    FOR_ITEMS (name, step_take(source, "with")) {
        ARENA_PUSH(source->arena, deliver->others, deliver->other_count,
                   step_intent_named(source, name->text));
        if (forged && value_is_text(name, forged)) {
            deliver->forged_item = deliver->other_count + 1;
            deliver->forgery = FORGERY_WRONG_SECRET;
        }
    }
}

static void parse_event(struct deliver_step *deliver, struct step_source *source)
{
    static const char *const changes[] = {"none",     "extra-fields", "utf8", "ascii-twin",
                                          "promoted", "tampered",     "bare", NULL};
    struct signature_traits signature = source->the_case->compiler->signature;
    const char *forgery = step_take_text(source, "forge");

    deliver->rank = step_find_state(source, source->argument);
    if (forgery)
        forgery_named(&deliver->forgery, forgery);
    if (forgery && forgery_has_good_signature(deliver->forgery) && !signature.has_list)
        step_refuse(source, "forge", "needs a scheme that carries several signatures");
    if (deliver->forgery == FORGERY_ALTERED && !signature.signs_anything)
        step_refuse(source, "forge", "cannot be altered, since the scheme signs nothing");
    if (step_has(source, "age") && !signature.signs_timestamp)
        step_refuse(source, "age", "needs a scheme that signs a timestamp");
    deliver->age = step_take_quantity(source, "age");
    deliver->vars = step_take(source, "vars");
    check_vars(deliver, source);
    deliver->encoding = encoding_named(step_take_text(source, "encode"));
    deliver->change = (enum webhook_change)step_take_choice(source, "change", changes, WEBHOOK_UNCHANGED);
    deliver->ahead = value_seconds(step_take(source, "ahead"));
    deliver->timestamp = step_take_text(source, "timestamp");
    deliver->is_split = step_take_flag(source, "split");
    deliver->has_same_time = step_take_flag(source, "same_time");
    deliver->is_anew = step_take_flag(source, "anew");
    parse_batch(deliver, source);
}

static void parse(struct step *step, struct step_source *source)
{
    struct deliver_step *deliver = (struct deliver_step *)step;
    const struct value *sequence = value_at(source->contract->root, "receiver.sequence");

    step_bind_receiver(source);
    deliver->is_redelivery =
        value_is_text(source->argument, "unacknowledged") && !value_has_text(sequence, source->argument);
    if (deliver->is_redelivery && (source->is_in_race || !source->intent->has_deliveries))
        step_refuse(source, "deliver",
                    "can repeat only what earlier steps delivered for its intent, and not in a race");
    step_note_delivery(source);
    if (!deliver->is_redelivery)
        parse_event(deliver, source);
    if (value_get(source->intent->subject.section, "request") && !value_get(deliver->vars, "resource_id"))
        source->intent->is_made = true;
    source->more_names = "with_event";
    request_step_parse(&deliver->copies, source, deliver->forgery == FORGERY_NONE);
    /* By the time that an invariant is judged, there may be nothing to deliver. */
    if (deliver->is_redelivery && source->the_case->invariant_of)
        step->asserts = false;
    source->intent->copies += request_step_copies(&deliver->copies, source->contract);
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct deliver_step *deliver = (const struct deliver_step *)step;
    const struct value *receiver = value_get(traits->contract->root, "receiver");
    double events = deliver->is_redelivery ? (double)receiver_state_count(traits->contract->root) : 1;

    traits_events(traits, events * request_step_copies(&deliver->copies, traits->contract));
    request_step_traits(traits, &deliver->copies, receiver);
}

static int with_vars(const struct webhook **out, struct case_context *context, const struct value *vars,
                     const struct scope *scope)
{
    struct error err = {0};

    if (!vars)
        return 0;
    if (template_fill(&vars, context->arena, vars, scope, &err) < 0)
        return finding_error(&context->finding, &err);
    *out = webhook_with(*out, vars);
    return 0;
}

static int shape_copy(struct copy *copy, struct case_context *context, const struct sending *sending)
{
    const struct deliver_step *deliver = (const struct deliver_step *)sending->step;
    const struct dispatch *dispatch = sending->detail;
    bool goes_in_turn = !deliver->copies.is_together && !deliver->copies.is_in_race;

    copy->delivery = dispatch->delivery;
    /* The last copies are signed at different times, as a provider's retries are, and none is ahead of the
     * clock. */
    if (goes_in_turn && !deliver->age.is_given)
        copy->delivery.age += fmin((double)(sending->count - 1 - copy->index), OLDEST_COPY_SECONDS);
    if (copy->index > 0 && template_mentions(deliver->vars, "n")) {
        copy->delivery.webhook = dispatch->plain;
        if (with_vars(&copy->delivery.webhook, context, deliver->vars, &copy->scope) < 0)
            return -1;
    }
    copy->outgoing.context = &copy->delivery;
    copy->outgoing.scope = &copy->delivery.webhook->scope;
    return 0;
}

static int aim_at(struct sending *sending, struct dispatch *dispatch, struct webhook_event *event)
{
    const struct deliver_step *deliver = (const struct deliver_step *)sending->step;
    struct case_run *run = sending->run;

    sending->outgoing = delivery_outgoing(&dispatch->delivery);
    sending->outgoing.encoding = deliver->encoding;
    sending->scope = actor_step_scope(run, sending->actor, &dispatch->delivery.webhook->scope);
    sending->event = delivery_is_genuine(&dispatch->delivery) || deliver->forged_item > 0 ? event : NULL;
    sending->reuses_key = event->as_sent && !event->is_unacknowledged;
    sending->shape_copy = shape_copy;
    sending->detail = dispatch;
    return event_announce(run, sending->actor, dispatch->delivery.webhook, sending->event);
}

static int find_resource(struct sending *sending, const struct deliver_step *deliver)
{
    const struct intent_plan *plan = deliver->copies.step.intent;

    if (deliver->is_redelivery || value_get(deliver->vars, "resource_id"))
        return intent_begin(&sending->actor, sending->run, plan);
    if (intent_set_up(&sending->actor, sending->run, plan) < 0)
        return -1;
    return events_make_resource(sending->run, sending->actor);
}

static bool is_forged_item(const struct deliver_step *deliver, size_t other)
{
    return deliver->forged_item == other + 2;
}

static int gather_others(struct delivery *delivery, struct case_run *run, const struct deliver_step *deliver)
{
    const struct webhook **others =
        ARENA_ARRAY(run->context.arena, const struct webhook *, deliver->other_count);

    for (size_t i = 0; i < deliver->other_count; i++) {
        struct actor *actor = run->actors[deliver->others[i]->number];
        struct webhook_event *event = event_of(run, actor, deliver->rank);

        others[i] = event->webhook;
        if (event_announce(run, actor, others[i], is_forged_item(deliver, i) ? NULL : event) < 0)
            return -1;
    }
    delivery->others = others;
    delivery->other_count = deliver->other_count;
    return 0;
}

static int prepare(struct sending *sending)
{
    const struct deliver_step *deliver = (const struct deliver_step *)sending->step;
    struct case_run *run = sending->run;
    struct dispatch *dispatch = ARENA_NEW(run->context.arena, struct dispatch);
    struct delivery *delivery = &dispatch->delivery;
    struct value *first_copy = value_map(run->context.arena);

    if (find_resource(sending, deliver) < 0)
        return -1;
    if (deliver->is_redelivery) {
        delivery->webhook = sending->redelivered->as_sent;
        return aim_at(sending, dispatch, sending->redelivered);
    }
    if (deliver->has_same_time)
        events_share_one_time(run, sending->actor);

    struct webhook_event *event = deliver->is_anew ? event_after_last(run, sending->actor, deliver->rank)
                                                   : event_of(run, sending->actor, deliver->rank);
    struct scope scope = {actor_step_scope(run, sending->actor, &sending->actor->intent->scope),
                          .variables = first_copy};

    value_set(run->context.arena, first_copy, "n", value_integer(run->context.arena, 1));
    dispatch->plain = event->webhook;
    *delivery = (struct delivery){.webhook = event->webhook,
                                  .change = deliver->change,
                                  .forgery = deliver->forgery,
                                  .forged_item = deliver->forged_item,
                                  .age = -deliver->ahead,
                                  .timestamp = deliver->timestamp,
                                  .is_split = deliver->is_split};
    if (with_vars(&delivery->webhook, &run->context, deliver->vars, &scope) < 0 ||
        quantity_get(&delivery->age, &run->context, deliver->age, &scope) < 0 ||
        gather_others(delivery, run, deliver) < 0)
        return -1;
    return aim_at(sending, dispatch, event);
}

/* The one response is that of each event in the batch. */
static void tell_others(struct case_run *run, const struct deliver_step *deliver, const struct actor *first)
{
    for (size_t i = 0; i < deliver->other_count; i++) {
        struct attempt attempt = {.actor = run->actors[deliver->others[i]->number], .exchange = first->last};

        if (!is_forged_item(deliver, i))
            attempt.event = event_of(run, attempt.actor, deliver->rank);
        actor_absorb(run, &attempt);
    }
}

/* *left is how many still have no 2xx. */
static int redeliver(size_t *left, struct case_run *run, const struct deliver_step *deliver)
{
    const struct actor *actor = run->actors[deliver->copies.step.intent->number];
    size_t count = receiver_state_count(run->context.run->contract);

    *left = 0;
    for (size_t rank = 0; rank < count && actor && actor->events; rank++) {
        struct sending sending = {.redelivered = &actor->events[rank]};

        if (actor->events[rank].is_unacknowledged &&
            (sending_begin(&sending, run, &deliver->copies) < 0 || sending_play(&sending) < 0))
            return -1;
        *left += actor->events[rank].is_unacknowledged;
    }
    return 0;
}

static int run_redelivery(struct case_run *run, const struct deliver_step *deliver)
{
    struct polling polling = polling_start(&run->context, run->context.run->limits.settle);
    size_t left;

    do {
        if (redeliver(&left, run, deliver) < 0)
            return -1;
    } while (left > 0 && run->script->is_built_in && polling_goes_on(&polling));
    return 0;
}

static int run_deliver(struct case_run *run, const struct step *step)
{
    const struct deliver_step *deliver = (const struct deliver_step *)step;

    if (deliver->is_redelivery)
        return run_redelivery(run, deliver);
    if (sending_run(run, step) < 0)
        return -1;

    const struct actor *actor = run->actors[step->intent->number];

    tell_others(run, deliver, actor);
    /* An event that was signed by the wrong clock may have been discarded with a 2xx. */
    if (receiver_clock_was_set_since(run->context.run, actor->began))
        run->context.finding.is_worth_another_try = true;
    return 0;
}

const struct step_kind deliver_kind = {.keys = keys,
                                       .shared_keys = request_step_keys,
                                       .size = sizeof(struct deliver_step),
                                       .activity = "delivering events",
                                       .parse = parse,
                                       .traits = add_traits,
                                       .run = run_deliver,
                                       .prepare = prepare};
