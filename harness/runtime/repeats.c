#include "kontrak/runtime/repeats.h"

enum { TRIES_BEFORE_JUDGING = 3, TRIES_TO_SPARE = 6, MAX_NOISY_TRIES = 9 };

/* Below this chance that noise alone hit all earlier tries, the next is judged. It must be hit once more. A
 * young run underrates its noise, so the stricter one holds while there are tries to spare. */
static const double BEYOND_NOISE = 0.002, FAR_BEYOND_NOISE = 0.00005;

struct step_record {
    size_t noisy_tries, tries_turned_away, errors, doubtful, in_flight;
    double chance;
    bool is_cleared; /* a try met none */
    bool was_expected;
};

struct repeats {
    struct step_record *steps;
    size_t count, current, tries;
    bool has_failed_in_doubt;

    /* Of the try that is being played. */
    bool is_cut_short, is_unconfirmed, is_in_doubt, hides_winner, has_met;
};

struct repeats *repeats_new(struct arena *arena, const struct script_case *the_case)
{
    struct repeats *repeats = ARENA_NEW(arena, struct repeats);

    repeats->count = the_case->steps.count;
    repeats->steps = ARENA_ARRAY(arena, struct step_record, repeats->count);
    for (size_t i = 0; i < repeats->count; i++)
        repeats->steps[i].chance = 1;
    return repeats;
}

void repeats_begin_step(struct case_run *run, size_t index)
{
    const struct step_record *record = &run->repeats->steps[index];
    double bar = run->repeats->tries < TRIES_TO_SPARE ? FAR_BEYOND_NOISE : BEYOND_NOISE;
    bool is_the_rule = !record->is_cleared && record->chance < bar;

    run->repeats->current = index;
    run->noise = (struct step_noise){
        .judges_errors = is_the_rule && record->noisy_tries >= TRIES_BEFORE_JUDGING,
        .takes_errors = is_the_rule,
        .is_users = !run->script->is_built_in,
        .goes_alone = !record->is_cleared && record->tries_turned_away >= (is_the_rule ? 1 : 2),
        .expects_errors = record->was_expected || !run->script->is_built_in};
    run->context.noise = &run->noise;
}

bool repeats_are_nearly_over(const struct case_run *run)
{
    return run->repeats && run->repeats->steps[run->repeats->current].noisy_tries + 1 >= TRIES_BEFORE_JUDGING;
}

static void count_as_noise(struct run *run, struct step_record *record)
{
    noise_count(run, record->errors, record->in_flight);
    record->errors = 0;
}

void repeats_end_step(struct case_run *run, size_t index)
{
    struct repeats *repeats = run->repeats;
    struct step_record *record = &repeats->steps[index];
    const struct step_noise *met = &run->noise;

    run->context.noise = NULL;
    if (met->errors > 0) {
        record->noisy_tries++;
        record->chance *= noise_chance(run->context.run, met->errors, met->sent);
        record->errors += met->errors;
        record->in_flight = met->in_flight;
    } else if (met->doubtful > 0) {
        record->chance *= noise_chance(run->context.run, met->doubtful, met->sent);
        record->doubtful += met->doubtful;
        record->in_flight = met->in_flight;
    } else if (met->judges_errors && (run->context.finding.verdict != VERDICT_PASS || run->shut_out > 0)) {
        record->errors = 0;
    } else if (met->sent > 0 && !(met->takes_errors && record->noisy_tries == 0)) {
        record->is_cleared = true;
    }
    if (record->is_cleared) {
        record->errors += record->doubtful;
        record->doubtful = 0;
        count_as_noise(run->context.run, record);
    }
    record->tries_turned_away += met->was_turned_away;
    record->was_expected |= met->was_expected;
    repeats->is_unconfirmed |= (met->errors + met->doubtful > 0 && !record->is_cleared) || met->was_expected;
    repeats->is_in_doubt |= met->is_in_doubt;
    repeats->is_cut_short |= met->is_cut_short;
    repeats->hides_winner |= met->hides_winner;
    repeats->has_met |= met->has_met;
}

static bool is_open(struct repeats *repeats, const struct finding *finding)
{
    if (finding->verdict == VERDICT_FAIL && finding->is_proven)
        return false;
    if (repeats->is_cut_short)
        return true;
    if (finding->verdict == VERDICT_PASS)
        return repeats->is_unconfirmed;
    if (repeats->hides_winner)
        return true;
    if (!repeats->is_in_doubt || repeats->has_failed_in_doubt)
        return false;
    repeats->has_failed_in_doubt = true;
    return true;
}

bool repeats_want_another(struct case_run *run)
{
    struct repeats *repeats = run->repeats;
    struct finding *finding = &run->context.finding;
    bool was_open = is_open(repeats, finding);

    finding->met_noise = repeats->has_met;
    repeats->is_cut_short = repeats->is_unconfirmed = repeats->is_in_doubt = repeats->hides_winner = false;
    if (was_open && ++repeats->tries < MAX_NOISY_TRIES && !task_is_interrupted())
        return true;
    for (size_t i = 0; i < repeats->count; i++)
        count_as_noise(run->context.run, &repeats->steps[i]);
    /* In a built-in check, the other copies stand for those that were lost. */
    if (was_open && (finding->verdict != VERDICT_PASS || !run->script->is_built_in)) {
        finding_compare(finding, NULL, NULL);
        finding_set(finding, VERDICT_INCONCLUSIVE, "each of %zu tries met a 502, 503, 504 or reset",
                    repeats->tries);
        finding->is_worth_another_try = false;
    }
    return false;
}
