/* From what a search has seen to its findings, and to the checks that play them again. */
#include "quest.h"

static bool has_check(const struct value *checks, const char *id)
{
    FOR_ITEMS (check, checks)
        if (value_is_text(value_get(check, "id"), id))
            return true;
    return false;
}

/* The contract may hold what an earlier search found. */
static const char *free_id(struct arena *arena, const struct search *search, const struct value *contract)
{
    for (size_t number = 1;; number++) {
        const char *id = arena_printf(arena, "found.%zu", number);

        if (!has_check(search->checks, id) && !has_check(value_get(contract, "checks"), id))
            return id;
    }
}

static const char *add_check(struct search *search, const struct search_ground *ground,
                             const struct discovery *discovery)
{
    struct arena *arena = ground->compiler->arena;
    struct value *check = value_map(arena);
    const char *id = free_id(arena, search, ground->run->contract);
    const char *why = arena_printf(arena, "This history once broke %s.", rule_id(discovery->rule));

    value_set(arena, check, "id", value_string(arena, id));
    value_set(arena, check, "title", value_string(arena, plot_describe(arena, &discovery->plot)));
    value_set(arena, check, "why", value_string(arena, why));
    value_set(arena, check, "history", &value_true);
    if (discovery->rounds > 1)
        value_set(arena, check, "rounds", value_integer(arena, (long long)discovery->rounds));
    value_set(arena, check, "steps", plot_steps(arena, &discovery->plot));
    value_append(arena, search->checks, check);
    return id;
}

static void report_discovery(struct finding *finding, struct value *figure, struct search *search,
                             const struct search_ground *ground, const struct discovery *discovery)
{
    struct arena *arena = finding->arena;
    const char *id = add_check(search, ground, discovery);

    finding_copy(finding, &discovery->finding);
    finding->met_noise = discovery->rests_on_gateway;
    finding_add_broken(finding, "", finding->message);
    value_set(arena, figure, "moves", value_string(arena, plot_describe(arena, &discovery->plot)));
    value_set(arena, figure, "move_count", value_integer(arena, (long long)discovery->plot.count));
    if (search->saves_to)
        value_set(arena, figure, "saved",
                  value_string(arena, arena_printf(arena, "%s in %s", id, search->saves_to)));
}

static void report_doubt(struct finding *finding, const struct score *score, const char *lead)
{
    finding_copy(finding, &score->doubt);
    finding->fix = NULL;
    finding->is_of_control = score->is_blocked;
    finding_set(finding, VERDICT_INCONCLUSIVE, "%s: %s", lead, score->doubt.message);
}

static const char *histories_text(struct arena *arena, size_t count)
{
    return arena_printf(arena, "%zu %s", count, count == 1 ? "history" : "histories");
}

static void report_pass(struct finding *finding, const struct score *score)
{
    struct buffer text = buffer_new(finding->arena);

    buffer_printf(&text, "it held in %s", histories_text(finding->arena, score->judged));
    if (score->lacks_probe)
        buffer_add_string(&text, ", without the probes that go by no ${ref} or ${id}");
    if (score->unjudged > 0)
        buffer_printf(&text, "; %zu more could not be judged, the last since %s", score->unjudged,
                      score->doubt.message);
    finding_set(finding, VERDICT_PASS, "%s", text.data);
}

/* The control alone is no search. */
static void report_none(struct finding *finding, const struct quest *quest, const struct score *score)
{
    struct arena *arena = finding->arena;

    if (score->is_blocked)
        report_doubt(finding, score, "the control failed");
    else if (task_is_interrupted())
        finding_set(finding, VERDICT_INCONCLUSIVE, "the run was interrupted");
    else if (score->blind_spot)
        report_doubt(finding, score,
                     arena_printf(arena, "a history timed out twice (%s)", score->blind_spot));
    else if (score->unjudged > 0 && (quest->is_over || score->unjudged >= score->judged))
        report_doubt(finding, score,
                     arena_printf(arena, "%s could not be judged", histories_text(arena, score->unjudged)));
    else if (score->judged == 0 && quest->histories >= 2)
        finding_set(finding, VERDICT_INCONCLUSIVE, "no history had anything that this rule can judge");
    else if (quest->histories < 2)
        finding_set(finding, VERDICT_INCONCLUSIVE, "the search ended before it had a history to judge");
    else
        report_pass(finding, score);
}

void quest_conclude(const struct quest *quest, struct search *search, const struct search_ground *ground)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const struct score *score = &quest->scores[rule];
        struct finding *finding = quest->subject->findings[rule];

        if (!finding)
            continue;

        struct arena *arena = finding->arena;
        struct value *figure = value_map(arena);

        value_set(arena, figure, "seed", value_integer(arena, (long long)search->seed));
        value_set(arena, figure, "histories", value_integer(arena, (long long)score->judged));
        value_set(arena, figure, "unjudged", value_integer(arena, (long long)score->unjudged));
        value_set(arena, figure, "pairs", value_integer(arena, (long long)quest->pairs));
        if (score->discovery.finding.arena)
            report_discovery(finding, figure, search, ground, &score->discovery);
        else
            report_none(finding, quest, score);
        finding_add_figure(finding, "search", figure);
    }
}
