/* Cases for each route that the subject's probes count. Each has the `route`, the `fault` that its first call
 * gets, and the subject's `effects` by name. */
#include "generators.h"

#include "kontrak/model/dependency.h"

#include <ctype.h>
#include <string.h>

enum { NEEDS_TIMEOUT = 1, NEEDS_ONE_EFFECT = 2, NEEDS_REPEATS = 4 };

struct variant {
    const char *fault;
    const char *title; /* what follows the route's name; NULL if it is the check's only one */
    unsigned needs;
};

static bool is_receiver(const struct case_input *input)
{
    return input->section == value_get(input->contract, "receiver");
}

static const char *subject_name(const struct case_input *input)
{
    FOR_MEMBERS (operation, value_get(input->contract, "operations"))
        if (operation->value == input->section)
            return operation->key->text;
    return "receiver";
}

static const char *effects_name(const struct case_input *input)
{
    return arena_printf(input->arena, "%s.effects", subject_name(input));
}

static bool can_play(struct case_input *input, const char *route, unsigned needs)
{
    const struct value *dependency = dependency_of_route(input->contract, route);

    if ((needs & NEEDS_REPEATS) && !is_receiver(input) && !value_get(input->section, "idempotency")) {
        cases_none(input, NULL, "the operation is not idempotent, so a caller may not send it again");
        return false;
    }
    if ((needs & NEEDS_ONE_EFFECT) && value_is_true(value_get(dependency, "at_least_once"))) {
        cases_none(input, NULL, "its dependencies are at_least_once");
        return false;
    }
    if ((needs & NEEDS_TIMEOUT) && !value_get(dependency, "timeout")) {
        const char *key =
            arena_printf(input->arena, "dependencies.%.*s.timeout", (int)strcspn(route, "."), route);

        cases_none(input, key, arena_printf(input->arena, "add %s to the contract", key));
        return false;
    }
    return true;
}

static void add_cases(struct case_input *input, const struct variant *variants, size_t count)
{
    FOR_ITEMS (route, dependency_routes_probed(input->arena, input->section)) {
        for (const struct variant *variant = variants; variant < variants + count; variant++) {
            if (!can_play(input, route->text, variant->needs))
                continue;

            struct value *the_case = variant->title ? case_add(input, "%s: %s", route->text, variant->title)
                                                    : case_add(input, "%s", route->text);

            case_set(input, the_case, "route", route);
            case_set_text(input, the_case, "effects", effects_name(input));
            if (isdigit((unsigned char)*variant->fault))
                case_set(input, the_case, "fault", value_number(input->arena, variant->fault));
            else
                case_set_text(input, the_case, "fault", variant->fault);
        }
    }
}

static void cases_routes(struct case_input *input)
{
    add_cases(input, &(struct variant){.fault = "ok"}, 1);
}

static void cases_timed_routes(struct case_input *input)
{
    add_cases(input, &(struct variant){"stall", NULL, NEEDS_TIMEOUT}, 1);
}

static void cases_failed_calls(struct case_input *input)
{
    static const struct variant variants[] = {{"503", "a 503", 0}, {"drop", "a closed connection", 0}};

    add_cases(input, variants, COUNT_OF(variants));
}

static void cases_lost_responses(struct case_input *input)
{
    static const struct variant variants[] = {{"lost", "a lost response", NEEDS_ONE_EFFECT},
                                              {"stall", "a stall", NEEDS_ONE_EFFECT | NEEDS_TIMEOUT}};

    add_cases(input, variants, COUNT_OF(variants));
}

static void cases_held_calls(struct case_input *input)
{
    static const struct variant variants[] = {{"ok", "applied", NEEDS_REPEATS},
                                              {"503", "ending in a 503", NEEDS_REPEATS}};

    add_cases(input, variants, COUNT_OF(variants));
}

static void cases_crashed_calls(struct case_input *input)
{
    static const struct variant variants[] = {{"lost", "applied", 0}, {"drop", "not applied", 0}};

    add_cases(input, variants, COUNT_OF(variants));
}

/* The one case of the control, whose `request` is a list of steps. */
static void cases_plain_request(struct case_input *input)
{
    const struct value *sequence = value_get(input->section, "sequence");
    struct value *the_case = case_add(input, "with no fault"), *steps = value_list(input->arena);

    if (is_receiver(input)) {
        const struct value *last = value_string(input->arena, sequence->items[sequence->count - 1]->text);

        case_add_step(input, steps, "lead_up", last);
        case_add_step(input, steps, "deliver", last);
    } else {
        case_add_step(input, steps, "call", value_string(input->arena, subject_name(input)));
    }
    case_set(input, the_case, "request", steps);
    case_set_text(input, the_case, "effects", effects_name(input));
}

const struct generator dependencies_generators[] = {
    {"plain-request", cases_plain_request},   {"routes", cases_routes},
    {"timed-routes", cases_timed_routes},     {"failed-calls", cases_failed_calls},
    {"lost-responses", cases_lost_responses}, {"held-calls", cases_held_calls},
    {"crashed-calls", cases_crashed_calls},   {0},
};
