/* deliver: STATE
 * Delivers the receiver's signed event for that state. Delivering a state again repeats the same event.
 *
 * deliver: unacknowledged
 * Delivers again, in their order, the intent's genuine events that got no 2xx.
 *
 * Only for built-in checks:
 *   encode   another way to write the body
 *   change   extra-fields; promoted, to the last state after signing; a timestamp that is ahead, or no-number
 *   anew     it is another event for that state, and comes after the last */
#include "kontrak/runtime/events.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/sending.h"

#include <math.h>

enum change { CHANGE_NONE, CHANGE_EXTRA_FIELDS, CHANGE_PROMOTED, CHANGE_AHEAD, CHANGE_NO_NUMBER };
enum { A_DAY = 86400, OLDEST_COPY_SECONDS = 2 };

struct deliver_step {
    struct request_step copies;
    size_t rank;
    bool is_redelivery;
    enum forgery forgery;
    struct quantity age;
    const struct value *vars;

    enum encoding encoding;
    enum change change;
    bool is_anew;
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
    {"anew", "boolean", NULL},
    {0},
};

static bool is_forged(enum forgery forgery)
{
    return forgery != FORGERY_NONE && forgery != FORGERY_GOOD_THEN_BAD && forgery != FORGERY_BAD_THEN_GOOD;
}

static void check_vars(const struct deliver_step *deliver, struct step_source *source)
{
    const struct value *receiver = value_get(source->contract->root, "receiver");

    FOR_MEMBERS (variable, deliver->vars) {
        const char *name = variable->key->text;
        bool is_own = value_is_text(variable->key, "resource_id") || value_is_text(variable->key, "event_id");

        if (!source->is_built_in && !is_own && !action_mentions(receiver, name, source->contract))
            step_refuse_at(source, variable->key->place, "the receiver's event does not use ${%s}", name);
    }
}

static void parse_event(struct deliver_step *deliver, struct step_source *source)
{
    static const char *const changes[] = {"none", "extra-fields", "promoted", "ahead", "no-number", NULL};
    struct signature_traits signature = source->the_case->compiler->signature;
    const char *forgery = step_take_text(source, "forge");

    deliver->rank = step_find_state(source, source->argument);
    if (forgery)
        forgery_named(&deliver->forgery, forgery);
    if (forgery && !is_forged(deliver->forgery) && !signature.has_list)
        step_refuse(source, "forge", "needs a scheme that carries several signatures");
    if (deliver->forgery == FORGERY_ALTERED && !signature.signs_anything)
        step_refuse(source, "forge", "cannot be altered, since the scheme signs nothing");
    if (step_has(source, "age") && !signature.signs_timestamp)
        step_refuse(source, "age", "needs a scheme that signs a timestamp");
    deliver->age = step_take_quantity(source, "age");
    deliver->vars = step_take(source, "vars");
    check_vars(deliver, source);
    deliver->encoding = encoding_named(step_take_text(source, "encode"));
    deliver->change = (enum change)step_take_choice(source, "change", changes, CHANGE_NONE);
    deliver->is_anew = step_take_flag(source, "anew");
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
    source->intent->begins_with_event |= source->intent->used_at == 0;
    source->intent->has_deliveries = true;
    if (!deliver->is_redelivery)
        parse_event(deliver, source);
    if (value_get(source->intent->subject.section, "request") && !value_get(deliver->vars, "resource_id"))
        source->intent->is_made = true;
    source->more_names = "with_event";
    request_step_parse(&deliver->copies, source, deliver->forgery == FORGERY_NONE);
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct deliver_step *deliver = (const struct deliver_step *)step;
    const struct value *receiver = value_get(traits->contract->root, "receiver");
    double events = deliver->is_redelivery ? (double)value_count(value_get(receiver, "sequence")) : 1;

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

/* Whether a correct receiver takes it as the event that it is. */
static bool is_genuine(const struct deliver_step *deliver, const struct delivery *delivery,
                       const struct run *run)
{
    return !is_forged(deliver->forgery) && deliver->change <= CHANGE_PROMOTED &&
           delivery->age < value_seconds(value_at(run->contract, "receiver.tolerance"));
}

static int aim_at(struct sending *sending, struct dispatch *dispatch, struct webhook_event *event)
{
    const struct deliver_step *deliver = (const struct deliver_step *)sending->step;
    struct case_run *run = sending->run;

    sending->outgoing = delivery_outgoing(&dispatch->delivery);
    sending->outgoing.encoding = deliver->encoding;
    sending->scope = actor_step_scope(run, sending->actor, &dispatch->delivery.webhook->scope);
    sending->event = is_genuine(deliver, &dispatch->delivery, run->context.run) ? event : NULL;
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

    struct webhook_event *event =
        (deliver->is_anew ? event_after_last : event_of)(run, sending->actor, deliver->rank);
    struct scope scope = {actor_step_scope(run, sending->actor, &sending->actor->intent->scope),
                          .variables = first_copy};

    value_set(run->context.arena, first_copy, "n", value_integer(run->context.arena, 1));
    dispatch->plain = event->webhook;
    *delivery = (struct delivery){.webhook = event->webhook, .forgery = deliver->forgery};
    if (deliver->change == CHANGE_EXTRA_FIELDS)
        delivery->change = WEBHOOK_EXTRA_FIELDS;
    if (deliver->change == CHANGE_PROMOTED)
        delivery->change = WEBHOOK_PROMOTED;
    if (deliver->change == CHANGE_AHEAD)
        delivery->age = -A_DAY;
    if (deliver->change == CHANGE_NO_NUMBER)
        delivery->timestamp = "soon";
    if (with_vars(&delivery->webhook, &run->context, deliver->vars, &scope) < 0 ||
        quantity_get(&delivery->age, &run->context, deliver->age, &scope) < 0)
        return -1;
    return aim_at(sending, dispatch, event);
}

static int run_deliver(struct case_run *run, const struct step *step)
{
    const struct deliver_step *deliver = (const struct deliver_step *)step;
    const struct actor *actor = run->actors[step->intent->number];
    size_t count = value_count(value_at(run->context.run->contract, "receiver.sequence"));

    if (!deliver->is_redelivery)
        return sending_run(run, step);
    for (size_t rank = 0; rank < count && actor && actor->events; rank++) {
        struct sending sending = {.redelivered = &actor->events[rank]};

        if (actor->events[rank].is_unacknowledged &&
            (sending_begin(&sending, run, &deliver->copies) < 0 || sending_play(&sending) < 0))
            return -1;
    }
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
