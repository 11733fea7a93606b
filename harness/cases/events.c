/* Cases for a webhook receiver. */
#include "generators.h"

#include "kontrak/base/clock.h"
#include "kontrak/model/event.h"
#include "kontrak/model/payload.h"
#include "kontrak/model/setting.h"

#include <string.h>

enum { A_MINUTE = 60, A_DAY = 86400, MAX_ORDERS = 24, MOST_STATES_FOR_ALL_ORDERS = 4 };

static size_t state_count(const struct case_input *input)
{
    return value_count(value_get(input->section, "sequence"));
}

static const struct value *state_at(const struct case_input *input, size_t rank)
{
    return value_item(value_get(input->section, "sequence"), rank);
}

static const struct value *last_state(const struct case_input *input)
{
    return state_at(input, state_count(input) - 1);
}

/* Also by way of a state's `vars`, or the contract's. */
static bool mentions(const struct case_input *input, const struct value *tree, const char *name)
{
    FOR_MEMBERS (state, value_get(input->section, "states"))
        FOR_MEMBERS (variable, value_get(state->value, "vars"))
            if (template_mentions(variable->value, name) && template_mentions(tree, variable->key->text))
                return true;
    FOR_MEMBERS (variable, input->variables->variables)
        if (template_mentions(variable->value, name) && template_mentions(tree, variable->key->text))
            return true;
    return template_mentions(tree, name);
}

static bool event_mentions(const struct case_input *input, const char *name)
{
    return mentions(input, value_get(input->section, "event"), name);
}

static struct value *add_forgery(struct case_input *input, const char *title, const char *forge,
                                 const char *change)
{
    struct value *the_case = case_add(input, "%s", title);

    case_set(input, the_case, "state", last_state(input));
    case_set_text(input, the_case, "forge", forge);
    case_set_text(input, the_case, "change", change);
    case_set(input, the_case, "age", NULL);
    return the_case;
}

static void cases_forgeries(struct case_input *input)
{
    add_forgery(input, "no signature", "missing", NULL);
    add_forgery(input, "an empty signature", "empty", NULL);
    add_forgery(input, "a blank in place of the signature", "blank", NULL);
    add_forgery(input, "the wrong secret", "wrong-secret", NULL);
    if (input->signature.signs_anything)
        add_forgery(input, "altered signed bytes", "altered", NULL);
    add_forgery(input, "the first half of the signature", "half", NULL);
    add_forgery(input, "junk for a signature", "junk", NULL);
    add_forgery(input, "a signature that is not ASCII", "non-ascii", NULL);
    if (input->signature.signs_timestamp)
        add_forgery(input, "none of the scheme's headers", "missing", "bare");
    if (input->signature.signs_body)
        add_forgery(input, "genuine headers over another body", NULL, "tampered");
    if (input->signature.signs_body && input->signature.has_list)
        add_forgery(input, "two signatures, both wrong", "good-then-bad", "tampered");
    /* Each type of event may have a handler of its own. Only `effects` shows what an earlier one did. */
    for (size_t rank = 0; rank + 1 < state_count(input) && value_get(input->section, "effects"); rank++) {
        const struct value *state = state_at(input, rank);
        const char *title = arena_printf(input->arena, "the wrong secret, for %s", state->text);

        case_set(input, add_forgery(input, title, "wrong-secret", NULL), "state", state);
    }
}

/* Beyond any tolerance that a receiver could mean by the contract's. */
static double well_past_tolerance(const struct case_input *input)
{
    return 2 * receiver_tolerance(input->section) + A_MINUTE;
}

static void cases_poisons(struct case_input *input)
{
    add_forgery(input, "the wrong secret", "wrong-secret", NULL);
    add_forgery(input, "no signature", "missing", NULL);
    if (input->signature.signs_timestamp)
        case_set_number(input, add_forgery(input, "an old signature", NULL, NULL), "age",
                        well_past_tolerance(input));
}

static void add_age(struct case_input *input, double age)
{
    case_set_number(input, case_add(input, "%s old", duration_text(input->arena, age)), "age", age);
}

static void cases_stale(struct case_input *input)
{
    add_age(input, well_past_tolerance(input));
    if (setting_is_stated(value_get(input->section, "tolerance")))
        add_age(input, receiver_tolerance(input->section) + A_MINUTE);
}

static void add_bad_time(struct case_input *input, const char *title, double ahead, const char *timestamp)
{
    struct value *the_case = case_add(input, "%s", title);

    case_set_number(input, the_case, "ahead", ahead);
    case_set_text(input, the_case, "timestamp", timestamp);
}

static void cases_bad_times(struct case_input *input)
{
    double ahead = well_past_tolerance(input);

    add_bad_time(input, arena_printf(input->arena, "%s ahead", duration_text(input->arena, ahead)), ahead,
                 NULL);
    if (ahead < A_DAY)
        add_bad_time(input, "a day ahead", A_DAY, NULL);
    add_bad_time(input, "no number", 0, "soon");
    /* It parses as a float, and is then neither too old nor too new. */
    add_bad_time(input, "NaN", 0, "NaN");
}

static bool tells_state(const struct case_input *input, const struct value *tree)
{
    FOR_MEMBERS (state, value_get(input->section, "states"))
        FOR_MEMBERS (variable, value_get(state->value, "vars"))
            if (template_mentions(tree, variable->key->text))
                return true;
    return mentions(input, tree, "state") || mentions(input, tree, "event_type");
}

static bool has_unsigned_field(const struct case_input *input, const struct signature *signature,
                               const struct value *node, const char *where)
{
    struct arena *arena = input->arena;
    struct error ignored = {0};
    const struct jsonpath *path;

    FOR_MEMBERS (member, node)
        if (has_unsigned_field(input, signature, member->value,
                               jsonpath_member(arena, where, value_bytes(member->key))))
            return true;
    for (size_t i = 0; value_item(node, i); i++)
        if (has_unsigned_field(input, signature, node->items[i], arena_printf(arena, "%s[%zu]", where, i)))
            return true;
    return value_is_scalar(node) && tells_state(input, node) &&
           jsonpath_parse(&path, arena, bytes_of(where), &ignored) == 0 &&
           !signature_covers_field(arena, signature, payload_fields(value_get(input->section, "event")),
                                   path);
}

static bool has_unsigned_state(const struct case_input *input)
{
    const struct value *event = value_get(input->section, "event");
    const struct signature *signature;
    struct error ignored = {0};

    if (signature_load(&signature, input->arena, value_get(input->section, "signature"), input->variables,
                       &ignored) < 0)
        return false;
    FOR_MEMBERS (header, value_get(event, "headers"))
        if (tells_state(input, header->value) && !signature_covers_header(signature, header->key->text))
            return true;
    return input->signature.sends_unsigned_type ||
           has_unsigned_field(input, signature, payload_fields(event), "$");
}

static void add_promotion(struct case_input *input, const char *title, size_t next, size_t signed_rank)
{
    struct value *the_case = case_add(input, "%s", title);

    case_set(input, the_case, "next", state_at(input, next));
    case_set(input, the_case, "state", state_at(input, signed_rank));
    case_set(input, the_case, "anew", next > signed_rank ? &value_true : &value_false);
}

static void cases_promotions(struct case_input *input)
{
    size_t count = state_count(input);

    if (!input->signature.signs_anything) {
        cases_none(input, NULL, "the scheme sends a token, and signs nothing");
    } else if (!has_unsigned_state(input)) {
        cases_none(input, NULL, "the signature covers the event's state and type");
    } else {
        add_promotion(input, "the first event", 0, 0);
        /* A receiver that allows no jump believes it only here. */
        if (count > 1)
            add_promotion(input, "after the earlier events", count - 1, count - 2);
    }
}

/* A delivery that may be refused. */
static struct value *add_delivery(struct case_input *input, struct value *steps, size_t rank)
{
    struct value *step = case_add_step(input, steps, "deliver", state_at(input, rank));
    struct value *expect = value_map(input->arena);

    case_set_text(input, expect, "outcome", "any");
    case_set(input, step, "expect", expect);
    return step;
}

static struct value *add_case_with_steps(struct case_input *input, const char *title)
{
    struct value *steps = value_list(input->arena);

    case_set(input, case_add(input, "%s", title), "steps", steps);
    return steps;
}

/* Each digit of the seed, in the factorial base, says where the next state goes. Seed 0 is the reverse. */
static const struct value *shuffled(struct arena *arena, size_t count, size_t seed)
{
    struct value *order = value_list(arena);

    for (size_t i = 0; i < count; seed /= ++i) {
        size_t at = seed % (i + 1);
        const struct value *rank = value_integer(arena, (long long)i);

        value_append(arena, order, rank);
        memmove(&order->items[at + 1], &order->items[at], (i - at) * sizeof *order->items);
        order->items[at] = rank;
    }
    return order;
}

static void add_order(struct case_input *input, const struct value *order, size_t first_version)
{
    struct buffer title = buffer_new(input->arena);

    FOR_ITEMS (rank, order)
        buffer_printf(&title, "%s%s", title.length ? ", " : "", state_at(input, value_size(rank))->text);
    if (first_version > 1)
        buffer_printf(&title, ", with versions from %zu", first_version);

    struct value *steps = add_case_with_steps(input, title.data);

    FOR_ITEMS (rank, order) {
        struct value *vars = value_map(input->arena);

        case_set_number(input, vars, "version", (double)(first_version + value_size(rank)));
        case_set(input, add_delivery(input, steps, value_size(rank)), "vars", vars);
    }
}

static void cases_orders(struct case_input *input)
{
    /* Multiples of a large prime are spread over all orders, and are the same in every run. */
    const size_t prime = 2654435761U;
    size_t count = state_count(input), orders = 1;
    size_t stride = count > MOST_STATES_FOR_ALL_ORDERS ? prime : 1;
    bool has_versions = template_mentions(input->section, "version");

    for (size_t i = 2; i <= count && orders < MAX_ORDERS; i++)
        orders *= i;
    for (size_t seed = 0; seed < orders; seed++) {
        const struct value *order = shuffled(input->arena, count, seed * stride);

        add_order(input, order, 1);
        /* The last is then 10, which sorts as text before all the others. */
        if (has_versions && count < 10)
            add_order(input, order, 11 - count);
    }
}

/* The events from the one at `first` on. */
static void add_race(struct case_input *input, const char *title, size_t first, bool is_reversed)
{
    struct value *the_case = case_add(input, "%s", title), *steps = value_list(input->arena);
    size_t count = state_count(input);

    for (size_t i = 0; first + i < count; i++)
        add_delivery(input, steps, is_reversed ? count - 1 - i : first + i);
    case_set(input, the_case, "first", state_at(input, first));
    case_set(input, the_case, "steps", steps);
}

static void cases_event_races(struct case_input *input)
{
    add_race(input, "all events", 0, false);
    add_race(input, "all events, the last in front", 0, true);
    /* The first event makes the record, which may be safe where an update is not. */
    if (state_count(input) > 2)
        add_race(input, "the last two events", state_count(input) - 2, true);
}

static void cases_ties(struct case_input *input)
{
    size_t count = state_count(input);

    if (!event_mentions(input, "occurred_at") && !event_mentions(input, "occurred_unix") &&
        !event_mentions(input, "occurred")) {
        cases_none(input, "receiver.event", "put ${occurred_at} where receiver.event has its time");
        return;
    }

    struct value *in_order = add_case_with_steps(input, "in order");
    struct value *in_reverse = add_case_with_steps(input, "in reverse");

    for (size_t rank = 0; rank < count; rank++) {
        case_set(input, add_delivery(input, in_order, rank), "same_time", &value_true);
        case_set(input, add_delivery(input, in_reverse, count - 1 - rank), "same_time", &value_true);
    }
}

static void cases_earlier_states(struct case_input *input)
{
    for (size_t rank = 0; rank + 1 < state_count(input); rank++)
        case_set(input, case_add(input, "back to %s", state_at(input, rank)->text), "state",
                 state_at(input, rank));
}

static void add_repeat(struct case_input *input, const char *title, const struct value *state, double least)
{
    struct value *the_case = case_add(input, "%s", title);

    case_set(input, the_case, "state", state);
    case_set_number(input, the_case, "least", least);
}

static void cases_repeats(struct case_input *input)
{
    add_repeat(input, "the last event", last_state(input), 1);
    /* An earlier event need have no effect. */
    if (state_count(input) > 1)
        add_repeat(input, "the first event", state_at(input, 0), 0);
}

static void add_novelty(struct case_input *input, const char *title, const struct value *vars,
                        const char *change)
{
    struct value *the_case = case_add(input, "%s", title);

    case_set(input, the_case, "vars", vars);
    case_set_text(input, the_case, "change", change);
    case_set_number(input, the_case, "effects", vars ? 0 : 1);
}

static void cases_novelties(struct case_input *input)
{
    struct value *vars = value_map(input->arena);

    if (event_mentions(input, "event_type") || input->signature.sends_unsigned_type)
        case_set_text(input, vars, "event_type", "kontrak.unknown_event");
    /* As in "invoice.${state}". */
    if (!event_mentions(input, "event_type") && event_mentions(input, "state"))
        case_set_text(input, vars, "state", "kontrak_unknown");
    if (vars->count > 0)
        add_novelty(input, "an unknown type", vars, NULL);
    add_novelty(input, "unknown extra fields", NULL, "extra-fields");
}

/* The last event of each intent, one at a time. */
static const struct value *lone_deliveries(struct case_input *input, const char *const *intents)
{
    struct value *steps = value_list(input->arena);

    for (; *intents; intents++)
        case_set_text(input, add_delivery(input, steps, state_count(input) - 1), "intent", *intents);
    return steps;
}

static void add_batch(struct case_input *input, const char *title, bool is_middle_known,
                      bool is_middle_forged)
{
    static const char *const nobody[] = {NULL}, *const middle[] = {"middle", NULL},
                             *const outer[] = {"main", "third", NULL};
    struct value *the_case = case_add(input, "%s", title);

    case_set(input, the_case, "before", lone_deliveries(input, is_middle_known ? middle : nobody));
    case_set_text(input, the_case, "forged", is_middle_forged ? "middle" : NULL);
    case_set_text(input, the_case, "outcome", is_middle_forged ? "any" : "success");
    /* Such a batch may be refused or discarded whole. */
    case_set(input, the_case, "after", lone_deliveries(input, is_middle_forged ? outer : nobody));
    case_set_number(input, the_case, "middle_effects", is_middle_forged ? 0 : 1);
    case_set_text(input, the_case, "middle_says",
                  is_middle_forged ? "a forged event between two genuine ones was accepted"
                                   : "the second event of a batch did not take effect exactly once");
    case_set_text(input, the_case, "middle_fix",
                  is_middle_forged
                      ? "Verify the signature of every item before acting on that item."
                      : "Loop over all items, and look up and record the id of each one by itself.");
}

static void cases_batches(struct case_input *input)
{
    if (!value_get(input->section, "batch")) {
        cases_none(input, NULL, "events come one at a time, since there is no receiver.batch");
        return;
    }
    add_batch(input, "three new events", false, false);
    add_batch(input, "the middle one came before", true, false);
    if (input->signature.signs_items)
        add_batch(input, "the middle one is forged", false, true);
}

const struct generator events_generators[] = {
    {"forgeries", cases_forgeries},
    {"poisons", cases_poisons},
    {"stale", cases_stale},
    {"bad-times", cases_bad_times},
    {"promotions", cases_promotions},
    {"orders", cases_orders},
    {"event-races", cases_event_races},
    {"ties", cases_ties},
    {"earlier-states", cases_earlier_states},
    {"repeats", cases_repeats},
    {"novelties", cases_novelties},
    {"batches", cases_batches},
    {0},
};
