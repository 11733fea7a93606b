#include "kontrak/client/cleanup.h"

#include "kontrak/base/kept.h"
#include "kontrak/client/action.h"
#include "kontrak/data/json.h"
#include "kontrak/model/response.h"

enum { CLEANUPS_AT_ONCE = 8, MAX_FAILURES_IN_A_ROW = 20, MAX_NOTES = 20 };

struct leftovers {
    json_t *seen; /* a set */
    struct intent **intents;
    size_t count, next, failures, failures_in_a_row;
};

struct leftovers *leftovers_new(struct arena *arena)
{
    struct leftovers *leftovers = ARENA_NEW(arena, struct leftovers);

    leftovers->seen = json_kept(arena, json_object());
    return leftovers;
}

static struct intent *lasting_copy(struct run *run, const struct intent *intent, struct exchange *response)
{
    const struct value *operation = intent->subject.section, *captures = value_get(operation, "capture");
    struct intent *copy = intent_new(run->arena, run, intent->subject,
                                     intent->tenant ? arena_strdup(run->arena, intent->tenant) : NULL);

    FOR_MEMBERS (variable, intent->variables)
        intent_set(copy, variable->key->text, variable->value);
    FOR_MEMBERS (capture, captures)
        intent_set(copy, capture->key->text, response_read(response, capture->value));
    intent_set(copy, "id", response_read(response, value_get(operation, "id")));
    intent_set(copy, "version", response_read(response, value_get(operation, "version")));
    return copy;
}

void leftovers_note(struct run *run, const struct intent *intent, struct exchange *response)
{
    struct leftovers *leftovers = run->leftovers;
    const struct value *operation = intent->subject.section;
    const struct value *id = response_read(response, value_get(operation, "id"));

    if (response->was_too_large || (response->unread && !id && response->status / 100 == 2)) {
        run_note(run, "Some responses to %s could not be read, so what they made was not cleaned up.",
                 intent->subject.name);
        return;
    }
    if (response_is_error(response, run->contract) ||
        (response->status / 100 != 2 &&
         !response_is(response, value_get(operation, "success"), run->contract)))
        return;
    if (!id) {
        run_note(run, "Some responses to %s had no id, so their resources could not be cleaned up.",
                 intent->subject.name);
        return;
    }
    const char *name = arena_printf(response->arena, "%s %s %s", intent->subject.name,
                                    intent->tenant ? intent->tenant : "", json_text(response->arena, id));

    if (json_object_get(leftovers->seen, name))
        return;
    json_object_set_new_nocheck(leftovers->seen, name, json_true());
    ARENA_PUSH(run->arena, leftovers->intents, leftovers->count, lasting_copy(run, intent, response));
    run->reserved++;
}

static void remove_one(struct run *run, const struct intent *intent)
{
    struct leftovers *leftovers = run->leftovers;
    struct case_context context = case_context_new(run);
    struct outgoing outgoing = {
        .role = ROLE_CLEANUP, .request = value_get(intent->subject.section, "cleanup"), .intent = intent};
    struct exchange *response = NULL;
    int rc = action_run(&response, &context, &outgoing);

    if (rc < 0 && !(response && (response->status == 404 || response->status == 410)) &&
        leftovers->failures++ < MAX_NOTES)
        run_note(run, "%s of %s was not cleaned up: %s.",
                 json_describe(context.arena, intent_get(intent, "id")), intent->subject.name,
                 context.finding.message);
    leftovers->failures_in_a_row = response ? 0 : leftovers->failures_in_a_row + 1;
    arena_free(context.arena);
}

/* A target that has stopped answering would cost a timeout for each resource. */
static void remove_next(void *argument)
{
    struct run *run = argument;
    struct leftovers *leftovers = run->leftovers;

    task_shield(true);
    while (leftovers->next < leftovers->count && leftovers->failures_in_a_row < MAX_FAILURES_IN_A_ROW)
        remove_one(run, leftovers->intents[leftovers->next++]);
}

void leftovers_remove(struct run *run)
{
    struct leftovers *leftovers = run->leftovers;
    struct task_group workers = {0};

    run->reserved = 0;
    for (size_t i = 0; i < CLEANUPS_AT_ONCE && i < leftovers->count; i++)
        task_spawn(&workers, remove_next, run);
    task_group_wait(&workers, 0);
    size_t left = leftovers->failures + leftovers->count - leftovers->next;

    if (left > MAX_NOTES)
        run_note(run, "In all, %zu of %zu resources were not cleaned up.", left, leftovers->count);
}
