/* A step's `expect`. */
#include "kontrak/script/request_step.h"

#include <ctype.h>

static const char *const outcome_names[OUTCOME_COUNT] = {
    "success",   "replay",  "in_flight",       "mismatch",     "missing",   "limited",
    "malformed", "invalid", "unauthenticated", "forbidden",    "not_found", "conflict",
    "any",       "refused", "failure",         "same-failure",
};

const char *outcome_name(enum outcome outcome)
{
    return outcome_names[outcome];
}

static bool needs_keys(size_t outcome)
{
    return outcome == OUTCOME_IN_FLIGHT || outcome == OUTCOME_MISMATCH || outcome == OUTCOME_MISSING;
}

static bool has_keys(const struct step_source *source)
{
    const struct value *section = source->intent->subject.section;

    return value_get(value_get(section, "request") ? section : source->contract->root, "idempotency") != NULL;
}

static unsigned outcomes_named(struct step_source *source, const struct value *names)
{
    size_t count = source->is_built_in ? OUTCOME_COUNT : OUTCOME_ANY;
    unsigned outcomes = 0;

    FOR_ITEMS (name, names)
        outcomes |= outcomes_named(source, name);
    if (!value_is_scalar(names))
        return outcomes;
    for (size_t i = 0; i < count; i++) {
        if (!value_is_text(names, outcome_names[i]))
            continue;
        if (needs_keys(i) && !source->is_built_in && !has_keys(source))
            step_refuse_at(source, names->place, "there is no outcome \"%s\" where idempotency is off",
                           names->text);
        return OUTCOMES(i);
    }

    struct value *known = value_list(source->arena);

    for (size_t i = 0; i < count; i++)
        value_append(source->arena, known, value_string(source->arena, outcome_names[i]));
    step_refuse_name(source, names, "an outcome", known);
    return 0;
}

static void note_statuses(struct expectation *expect, const struct value *statuses,
                          const struct contract *contract)
{
    const struct value *limited = value_at(contract->root, "rate_limit.limited");

    FOR_ITEMS (status, statuses)
        note_statuses(expect, status, contract);
    if (!value_is_scalar(statuses))
        return;
    if (value_is(limited, VALUE_MAP))
        limited = value_get(limited, "status");
    if (value_is_text(statuses, "4xx"))
        expect->names_4xx = true;
    else if (value_is_text(statuses, "429") || value_has_text(limited, statuses))
        expect->names_throttling = true;
}

static void parse_tally(struct expectation *expect, struct step_source *source, const struct value *tally)
{
    FOR_MEMBERS (member, tally) {
        struct tally_rule rule = {.name = member->key, .matcher = member->value};

        if (isdigit((unsigned char)*member->key->text))
            note_statuses(expect, member->key, source->contract);
        else
            rule.outcomes = outcomes_named(source, member->key);
        if (!rule.matcher->is_template && rule.matcher->type != VALUE_NUMBER &&
            rule.matcher->type != VALUE_MAP)
            step_refuse_at(source, rule.matcher->place, "a tally is a number, or a matcher such as {ge: 1}");
        expect->names_throttling |= rule.outcomes == OUTCOMES(OUTCOME_LIMITED);
        ARENA_PUSH(source->arena, expect->tally, expect->tally_count, rule);
    }
}

struct expectation expectation_parse(struct step_source *source)
{
    const struct value *given = step_take(source, "expect");
    struct expectation expect = {.is_given = given != NULL};

    if (!given)
        return expect;
    expect.outcomes = outcomes_named(source, value_get(given, "outcome"));
    expect.names_throttling = (expect.outcomes & OUTCOMES(OUTCOME_LIMITED)) != 0;
    note_statuses(&expect, value_get(given, "status"), source->contract);
    parse_tally(&expect, source, value_get(given, "tally"));
    expect.names_status = expect.outcomes || expect.tally_count > 0 || value_get(given, "status");

    struct value *matchers = value_clone(source->arena, given);

    value_remove(matchers, "outcome");
    value_remove(matchers, "tally");
    if (matchers->count > 0) {
        expect.matchers = matchers;
        expect.has_templates = template_is_in(matchers);
    }
    return expect;
}
