#include "kontrak/traffic/cleanup.h"

#include "kontrak/base/kept.h"
#include "kontrak/data/json.h"
#include "kontrak/model/answer.h"
#include "kontrak/traffic/action.h"
#include "kontrak/traffic/inbox.h"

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

static struct intent *lasting_copy(struct target *target, const struct intent *intent,
                                   struct exchange *answer)
{
    const struct value *operation = intent->subject.section, *captures = value_get(operation, "capture");
    struct intent *copy = intent_new(target->arena, target, intent->subject,
                                     intent->tenant ? arena_strdup(target->arena, intent->tenant) : NULL);

    FOR_MEMBERS (variable, intent->variables)
        intent_set(copy, variable->key->text, variable->value);
    FOR_MEMBERS (capture, captures)
        intent_set(copy, capture->key->text, answer_read(answer, capture->value));
    intent_set(copy, "id", answer_read(answer, value_get(operation, "id")));
    intent_set(copy, "version", answer_read(answer, value_get(operation, "version")));
    return copy;
}

void leftovers_note(struct target *target, const struct intent *intent, struct exchange *answer)
{
    struct leftovers *leftovers = target->leftovers;
    const struct value *operation = intent->subject.section;
    const struct value *id = answer_read(answer, value_get(operation, "id"));

    if (answer->was_too_large || (answer->unread && !id && answer->status / 100 == 2)) {
        target_note(target, "Some answers to %s could not be read, so what they made was not cleaned up.",
                    intent->subject.name);
        return;
    }
    if (answer_is_error(answer, target->contract) ||
        (answer->status / 100 != 2 && !answer_is(answer, value_get(operation, "success"), target->contract)))
        return;
    if (!id) {
        target_note(target, "Some answers to %s had no id, so their resources could not be cleaned up.",
                    intent->subject.name);
        return;
    }
    const char *name = arena_printf(answer->arena, "%s %s %s", intent->subject.name,
                                    intent->tenant ? intent->tenant : "", json_text(answer->arena, id));

    if (json_object_get(leftovers->seen, name))
        return;
    json_object_set_new_nocheck(leftovers->seen, name, json_true());
    ARENA_PUSH(target->arena, leftovers->intents, leftovers->count, lasting_copy(target, intent, answer));
    target->reserved++;
}

static void remove_one(struct target *target, const struct intent *intent)
{
    struct leftovers *leftovers = target->leftovers;
    struct lane lane = lane_new(target);
    struct outgoing outgoing = {
        .role = ROLE_CLEANUP, .request = value_get(intent->subject.section, "cleanup"), .intent = intent};
    struct exchange *answer = NULL;
    int rc = action_run(&answer, &lane, &outgoing);

    if (rc < 0 && !(answer && (answer->status == 404 || answer->status == 410)) &&
        leftovers->failures++ < MAX_NOTES)
        target_note(target, "%s of %s was not cleaned up: %s.",
                    json_describe(lane.arena, intent_get(intent, "id")), intent->subject.name,
                    lane.finding.message);
    leftovers->failures_in_a_row = answer ? 0 : leftovers->failures_in_a_row + 1;
    arena_free(lane.arena);
}

/* A target that has stopped answering would cost a timeout for each resource. */
static void remove_next(void *argument)
{
    struct target *target = argument;
    struct leftovers *leftovers = target->leftovers;

    task_shield(true);
    while (leftovers->next < leftovers->count && leftovers->failures_in_a_row < MAX_FAILURES_IN_A_ROW)
        remove_one(target, leftovers->intents[leftovers->next++]);
}

void leftovers_remove(struct target *target)
{
    struct leftovers *leftovers = target->leftovers;
    struct task_group workers = {0};

    target->reserved = 0;
    inbox_unsubscribe(target);
    for (size_t i = 0; i < CLEANUPS_AT_ONCE && i < leftovers->count; i++)
        task_spawn(&workers, remove_next, target);
    task_group_wait(&workers, 0);
    size_t left = leftovers->failures + leftovers->count - leftovers->next;

    if (left > MAX_NOTES)
        target_note(target, "In all, %zu of %zu resources were not cleaned up.", left, leftovers->count);
}
