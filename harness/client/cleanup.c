/* Clean-up goes in rounds. Each after the first sends again what met an error that may pass. */
#include "leftovers.h"

#include "kontrak/base/clock.h"
#include "kontrak/client/action.h"
#include "kontrak/data/json.h"
#include "kontrak/model/response.h"

#include <math.h>

enum { CLEANUPS_AT_ONCE = 8, MAX_SILENCES_IN_A_ROW = 20, MAX_NOTES = 20, ROUNDS = 4 };

static const double first_pause = 0.25, longest_pause = 10;

struct round {
    struct run *run;
    struct leftovers *leftovers;
    size_t next, silences_in_a_row;
    double retry_after; /* the longest that a response asked for */
};

/* A conflict or a lock is how an API says that the resource is still being worked on. */
static bool may_pass(int status)
{
    return status == 408 || status == 409 || status == 423 || status == 425 ||
           (status >= 500 && status != 501);
}

static void remove_one(struct round *round, struct resource *resource)
{
    struct case_context context = case_context_new(round->run);
    const struct value *action = value_get(resource->intent->subject.section, "cleanup");
    struct outgoing outgoing = {.role = ROLE_CLEANUP, .request = action, .intent = resource->intent};
    struct exchange *response = NULL;
    double asked;

    resource->is_gone = action_run(&response, &context, &outgoing) == 0 ||
                        (response && (response->status == 404 || response->status == 410));
    resource->is_due = false;
    if (!resource->is_gone) {
        resource->problem = arena_strdup(round->leftovers->arena, context.finding.message);
        resource->is_due = response ? may_pass(response->status) : !value_get(action, "command");
    }
    if (resource->is_due && response && response_retry_after(&asked, response))
        round->retry_after = fmax(round->retry_after, asked);
    /* A finding with no evidence never got as far as the target. */
    if (response || resource->is_gone)
        round->silences_in_a_row = 0;
    else if (context.finding.evidence_count > 0)
        round->silences_in_a_row++;
    arena_free(context.arena);
}

/* A target that has stopped responding would cost a timeout for each resource. */
static void remove_next(void *argument)
{
    struct round *round = argument;
    struct leftovers *leftovers = round->leftovers;

    while (round->next < leftovers->count && round->silences_in_a_row < MAX_SILENCES_IN_A_ROW) {
        struct resource *resource = &leftovers->resources[round->next++];

        if (resource->is_due)
            remove_one(round, resource);
    }
}

static bool any_is_due(const struct leftovers *leftovers)
{
    for (size_t i = 0; i < leftovers->count; i++)
        if (leftovers->resources[i].is_due)
            return true;
    return false;
}

static void note_failures(struct run *run, const struct leftovers *leftovers)
{
    struct arena *arena = arena_new();

    for (size_t i = 0; i < leftovers->count && run->leftovers->noted_failures < MAX_NOTES; i++) {
        const struct resource *resource = &leftovers->resources[i];

        if (resource->is_gone || !resource->problem)
            continue;
        run_note(run, "%s of %s was not cleaned up: %s.",
                 json_describe(arena, intent_get(resource->intent, "id")), resource->operation,
                 resource->problem);
        run->leftovers->noted_failures++;
    }
    arena_free(arena);
}

static void remove_all(struct run *run, struct leftovers *leftovers)
{
    bool was_shielded = task_shield(true);
    double pause = 0;

    for (int number = 0; number < ROUNDS && any_is_due(leftovers); number++) {
        struct round round = {.run = run, .leftovers = leftovers};
        struct task_group workers = {0};

        if (pause > 0)
            task_sleep(fmin(pause, fmin(longest_pause, run->limits.max_wait)));
        double began = clock_monotonic();

        for (size_t i = 0; i < CLEANUPS_AT_ONCE && i < leftovers->count; i++)
            task_spawn(&workers, remove_next, &round);
        task_group_wait(&workers, 0);
        if (number > 0 && round.silences_in_a_row > 0 && clock_monotonic() - began >= run->limits.timeout)
            break;
        pause = fmax(ldexp(first_pause, number), round.retry_after);
    }
    task_shield(was_shielded);
    note_failures(run, leftovers);
}

void leftovers_remove(struct run *run)
{
    run->reserved = 0;
    remove_all(run, run->leftovers);
}

void leftovers_remove_part(struct run *run, struct leftovers *part)
{
    size_t reserved = 0;

    for (size_t i = 0; i < part->count; i++)
        reserved += part->resources[i].is_due;
    remove_all(run, part);
    run->reserved -= reserved;
    leftovers_keep_rest(run->leftovers, part);
}
