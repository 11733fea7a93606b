/* Cases for a webhook receiver. */
#include "generators.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/random.h"

#include <string.h>

enum { MAX_ORDERS = 24, MOST_STATES_FOR_ALL_ORDERS = 4 };

static void cases_forgeries(struct case_input *input)
{
    static const char *const forgeries[][2] = {
        {"missing", "no signature"},
        {"empty", "an empty signature"},
        {"blank", "a blank in place of the signature"},
        {"wrong-secret", "the wrong secret"},
        {"altered", "altered signed bytes"},
        {"half", "the first half of the signature"},
        {"junk", "junk for a signature"},
        {"non-ascii", "a signature that is not ASCII"},
    };

    for (size_t i = 0; i < COUNT_OF(forgeries); i++)
        if (input->signature.signs_anything || strcmp(forgeries[i][0], "altered") != 0)
            case_set_text(input, case_add(input, "%s", forgeries[i][1]), "forge", forgeries[i][0]);
}

static void cases_stale(struct case_input *input)
{
    double age = 2 * value_seconds(value_get(input->section, "tolerance")) + 60;

    case_set_number(input, case_add(input, "%s old", duration_text(input->arena, age)), "age", age);
}

static const struct value *shuffled(struct arena *arena, size_t count, size_t seed, bool is_random)
{
    struct value *order = value_list(arena);

    /* Each digit of the seed, in the factorial base, says where the next state goes. Seed 0 is the reverse.
     */
    for (size_t i = 0; i < count; seed /= ++i) {
        size_t at = is_random ? random_below(i + 1) : seed % (i + 1);
        const struct value *rank = value_integer(arena, (long long)i);

        value_append(arena, order, rank);
        memmove(&order->items[at + 1], &order->items[at], (i - at) * sizeof *order->items);
        order->items[at] = rank;
    }
    return order;
}

static void add_order(struct case_input *input, const struct value *order, size_t first_version)
{
    const struct value *sequence = value_get(input->section, "sequence");
    struct buffer title = buffer_new(input->arena);

    FOR_ITEMS (rank, order)
        buffer_printf(&title, "%s%s", title.length ? ", " : "", value_item(sequence, value_size(rank))->text);
    if (first_version > 1)
        buffer_printf(&title, ", with versions from %zu", first_version);
    struct value *the_case = case_add(input, "%s", title.data);

    struct value *steps = value_list(input->arena);

    FOR_ITEMS (rank, order) {
        struct value *step = value_map(input->arena), *vars = value_map(input->arena),
                     *expect = value_map(input->arena);

        case_set_number(input, vars, "version", (double)(first_version + value_size(rank)));
        case_set_text(input, expect, "outcome", "any");
        case_set(input, step, "deliver", sequence->items[value_size(rank)]);
        case_set(input, step, "vars", vars);
        case_set(input, step, "expect", expect);
        value_append(input->arena, steps, step);
    }
    case_set(input, the_case, "deliveries", steps);
}

static void cases_orders(struct case_input *input)
{
    size_t count = value_count(value_get(input->section, "sequence")), orders = 1;
    bool has_versions = template_mentions(input->section, "version");

    for (size_t i = 2; i <= count && orders < MAX_ORDERS; i++)
        orders *= i;
    for (size_t seed = 0; seed < orders; seed++) {
        const struct value *order =
            shuffled(input->arena, count, seed, seed > 0 && count > MOST_STATES_FOR_ALL_ORDERS);

        add_order(input, order, 1);
        /* The last is then 10, which sorts as text before all the others. */
        if (has_versions && count < 10)
            add_order(input, order, 11 - count);
    }
}

static void cases_earlier_states(struct case_input *input)
{
    const struct value *sequence = value_get(input->section, "sequence");

    for (size_t rank = 0; rank + 1 < value_count(sequence); rank++)
        case_set(input, case_add(input, "back to %s", sequence->items[rank]->text), "state",
                 sequence->items[rank]);
}

static void add_novelty(struct case_input *input, const char *title, const struct value *vars,
                        const char *change)
{
    struct value *the_case = case_add(input, "%s", title);

    case_set(input, the_case, "vars", vars);
    case_set_text(input, the_case, "change", change);
}

static void cases_novelties(struct case_input *input)
{
    struct value *vars = value_map(input->arena);

    case_set_text(input, vars, "event_type", "kontrak.unknown_event");
    if (template_mentions(value_get(input->section, "event"), "event_type"))
        add_novelty(input, "an unknown type", vars, NULL);
    add_novelty(input, "unknown extra fields", NULL, "extra-fields");
}

const struct generator events_generators[] = {
    {"forgeries", cases_forgeries},           {"stale", cases_stale},         {"orders", cases_orders},
    {"earlier-states", cases_earlier_states}, {"novelties", cases_novelties}, {0},
};
