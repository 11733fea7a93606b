#include "kontrak/model/finding.h"

#include <string.h>

struct finding finding_new(struct arena *arena)
{
    return (struct finding){.arena = arena, .verdict = VERDICT_PASS};
}

void finding_set(struct finding *finding, enum verdict verdict, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    finding->verdict = verdict;
    finding->message = arena_vprintf(finding->arena, format, arguments);
    va_end(arguments);
}

void finding_set_error(struct finding *finding, const struct error *err)
{
    if (!err->place.source)
        finding_set(finding, VERDICT_INCONCLUSIVE, "%s", err->cause);
    else
        finding_set(finding, VERDICT_INCONCLUSIVE, "%s:%u:%u: %s", err->place.source->path, err->place.line,
                    err->place.column, err->cause);
}

static const char *copy_of(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strnlen(text, EXCERPT_BYTES)) : NULL;
}

void finding_compare(struct finding *finding, const char *expected, const char *actual)
{
    finding->expected = copy_of(finding->arena, expected);
    finding->actual = copy_of(finding->arena, actual);
}

void finding_add_figure(struct finding *finding, const char *name, const struct value *figure)
{
    struct value *figures =
        finding->figures ? value_clone(finding->arena, finding->figures) : value_map(finding->arena);

    value_set(finding->arena, figures, name, figure);
    finding->figures = figures;
}

void finding_cite(struct finding *finding, struct exchange *exchange)
{
    if (!exchange)
        return;
    exchange = exchange_excerpt(exchange);
    for (size_t i = 0; i < finding->evidence_count; i++)
        if (finding->evidence[i] == exchange || (exchange->id && finding->evidence[i]->id == exchange->id))
            return;
    exchange_hold(exchange, finding->arena);
    ARENA_PUSH(finding->arena, finding->evidence, finding->evidence_count, exchange);
}

int finding_unread(struct finding *finding, struct exchange *exchange)
{
    finding_cite(finding, exchange);
    finding_compare(finding, NULL, NULL);
    finding->is_worth_another_try = false;
    return finding_unsure(finding, "%s could not be judged: %s",
                          exchange->role == ROLE_ARRIVAL ? "a request to kontrak" : "a response",
                          exchange->unread);
}

static struct broken_case *case_named(struct broken_case *cases, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(cases[i].name, name) == 0)
            return &cases[i];
    return NULL;
}

static void list_case(struct arena *arena, struct broken_case **cases, size_t *count,
                      struct broken_case added)
{
    struct broken_case *listed = case_named(*cases, *count, added.name);

    if (!listed) {
        struct broken_case copy = {copy_of(arena, added.name), .message = copy_of(arena, added.message)};

        ARENA_PUSH(arena, *cases, *count, copy);
        listed = &(*cases)[*count - 1];
    }
    if (!listed->symptom)
        listed->symptom = copy_of(arena, added.symptom);
    listed->has_extra_effect |= added.has_extra_effect;
}

void finding_add_broken(struct finding *finding, const char *name, const char *message)
{
    list_case(finding->arena, &finding->broken, &finding->broken_count,
              (struct broken_case){name, .message = message});
}

void finding_add_unjudged(struct finding *finding, const char *name, const char *message)
{
    list_case(finding->arena, &finding->unjudged, &finding->unjudged_count,
              (struct broken_case){name, .message = message});
}

void finding_add_cases(struct finding *into, const struct finding *other)
{
    for (size_t i = 0; i < other->broken_count; i++)
        list_case(into->arena, &into->broken, &into->broken_count, other->broken[i]);
    for (size_t i = 0; i < other->unjudged_count; i++)
        list_case(into->arena, &into->unjudged, &into->unjudged_count, other->unjudged[i]);
}

bool finding_has_broken(const struct finding *finding, const char *name)
{
    return case_named(finding->broken, finding->broken_count, name) != NULL;
}

void finding_copy(struct finding *into, const struct finding *from)
{
    struct arena *arena = into->arena;

    *into = *from;
    into->arena = arena;
    into->message = copy_of(arena, from->message);
    into->missing = copy_of(arena, from->missing);
    into->figures = from->figures ? value_copy(arena, from->figures) : NULL;
    into->fix = copy_of(arena, from->fix);
    into->probe_to_add = copy_of(arena, from->probe_to_add);
    into->broken = into->unjudged = NULL;
    into->broken_count = into->unjudged_count = 0;
    finding_add_cases(into, from);
    into->evidence = NULL;
    into->evidence_count = 0;
    finding_compare(into, from->expected, from->actual);
    for (size_t i = 0; i < from->evidence_count; i++)
        finding_cite(into, from->evidence[i]);
}

void finding_turn_on_last(struct finding *finding)
{
    if (finding->evidence_count > 0)
        finding->decisive = finding->evidence[finding->evidence_count - 1]->id;
}

const struct exchange *finding_decisive(const struct finding *finding)
{
    for (size_t i = 0; i < finding->evidence_count; i++)
        if (finding->evidence[i]->id == finding->decisive)
            return finding->evidence[i];
    return NULL;
}

bool finding_rests_on_gateway_error(const struct finding *finding)
{
    const struct exchange *decisive = finding_decisive(finding);

    return decisive && !finding->is_proven && exchange_is_gateway_error(decisive);
}
