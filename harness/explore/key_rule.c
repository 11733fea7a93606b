/* explore.keys, as far as it needs no order of the moves. */
#include "trail.h"

#include "kontrak/data/json.h"

static const char on_errors[] =
    "Respond to a move that the state does not allow with the contract's conflict, "
    "and let no earlier move leave the resource unable to take the next.";

static const char *due_to(const struct entry *entry)
{
    return entry->kind == MOVE_REQUEST ? "a success" : "a success or a conflict";
}

static struct ruling broken_by(const struct trail *trail, const struct record *record, const char *what,
                               const char *expected)
{
    return RULING_FAILURE(.is_definite = true,
                          .message =
                              arena_printf(trail->arena, "%s %s", entry_name(trail, record->entry), what),
                          .expected = expected, .actual = record_response(trail, record),
                          .decisive = record->exchange);
}

static struct ruling refused_after_success(const struct trail *trail, const struct record *record)
{
    return broken_by(trail, record, "had succeeded, and was refused when it was sent again with its key",
                     "the same success");
}

static struct ruling judge_success(const struct trail *trail, const struct record *record)
{
    const struct record *first = NULL;

    FOR_RECORDS (each, trail)
        if (!first && each->entry == record->entry && value_is_scalar(each->id))
            first = each;
    if (!first || !value_is_scalar(record->id) || value_has_text(first->id, record->id))
        return (struct ruling){.verdict = VERDICT_PASS};

    struct ruling ruling = broken_by(trail, record, "was sent again with its key, and got another id",
                                     json_describe(trail->arena, first->id));

    ruling.actual = json_describe(trail->arena, record->id);
    return ruling;
}

static struct ruling judge_refusal(const struct trail *trail, const struct record *record)
{
    const struct entry *entry = record->entry;
    const struct record *success = trail_success(trail, entry);
    struct ruling ruling = {.verdict = VERDICT_PASS};

    if (entry->is_altered || record->may_be_replay || record_is_in_flight(trail, record) ||
        record->exchange->status == 429)
        return ruling;
    if (success && success->exchange->finished < record->exchange->started) {
        if (record->may_be_conflict &&
            (record_is_contended(trail, record) || record_is_shadowed(trail, record)))
            return ruling;
        return refused_after_success(trail, record);
    }
    if (record->may_be_conflict || entry->is_expected || entry->is_provoked)
        return ruling;
    ruling =
        broken_by(trail, record, "got a response that the contract does not declare for it", due_to(entry));
    ruling.fix = on_errors;
    return ruling;
}

static struct ruling judge_repeats(const struct trail *trail, const struct entry *entry)
{
    const struct record *last = trail_last(trail, entry), *success = trail_success(trail, entry);
    struct ruling ruling = {.verdict = VERDICT_PASS};

    if (!last || (entry->is_provoked && !success))
        return ruling;
    if (entry->is_stuck && success)
        return refused_after_success(trail, last);
    if (entry->is_stuck) {
        ruling = broken_by(trail, last,
                           last->may_be_in_flight ? "was still in flight after limits.settle"
                                                  : "was refused for all of limits.settle",
                           due_to(entry));
        ruling.fix = "Give a key back, or store its outcome, however its request ends.";
    } else if (entry->keeps_failing) {
        ruling = broken_by(trail, last, "failed, and failed again on three repeats", due_to(entry));
        ruling.fix = on_errors;
    }
    return ruling;
}

struct ruling key_rule(const struct trail *trail)
{
    struct ruling ruling = {.verdict = VERDICT_PASS};

    FOR_RECORDS (each, trail) {
        if (each->entry->kind == MOVE_EVENT || each->entry->kind == MOVE_READ ||
            ruling.verdict == VERDICT_FAIL)
            continue;
        if (each->result == RESULT_SUCCESS)
            ruling = judge_success(trail, each);
        else if (each->result == RESULT_REFUSED)
            ruling = judge_refusal(trail, each);
    }
    for (size_t i = 0; i < trail->entry_count && ruling.verdict != VERDICT_FAIL; i++)
        if (trail->entries[i]->kind != MOVE_EVENT)
            ruling = judge_repeats(trail, trail->entries[i]);
    return ruling;
}
