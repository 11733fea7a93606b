/* Sending again what a good caller would, so that each move has a known outcome. */
#include "trail.h"

#include "kontrak/client/action.h"

#include <math.h>

enum { MOST_PASSES = 4 };
/* Among thousands of moves, a gateway's own errors would now and then come three times in a row. */
enum { ERROR_REPEATS = 3, GATEWAY_ERROR_REPEATS = 8 };

static int send_again(const struct record **out, struct trail *trail, struct entry *entry)
{
    struct case_run *run = trail->run;
    struct attempt attempt = {trail->actor, .reuses_key = trail_last(trail, entry) != NULL,
                              .event = entry->event};

    entry->outgoing.replica = entry_next_replica(trail, entry);
    if (action_try(&attempt.exchange, &run->context, &entry->outgoing) < 0)
        return -1;

    struct record *record = trail_record(trail, entry, &attempt);

    history_add(&run->history, actor_absorb(run, &attempt));
    if (!record)
        return finding_unsure(&run->context.finding, "the history has too many requests to judge");
    record->is_added = true;
    *out = record;
    return 0;
}

/* A lock that is shared with other resources may be what refuses the request, or a key that has succeeded. */
static bool may_pass(const struct trail *trail, const struct record *record)
{
    const struct entry *entry = record->entry;

    if (record_is_in_flight(trail, record))
        return true;
    return entry->key && record->result == RESULT_REFUSED && record->may_be_conflict &&
           !record->may_be_replay && !entry->is_altered &&
           (entry->kind == MOVE_REQUEST || trail_success(trail, entry));
}

int retry_until_known(struct trail *trail, struct entry *entry)
{
    struct case_context *context = &trail->run->context;
    struct polling polling = polling_start(context, trail->settle);
    const struct record *record;
    size_t errors = 0;

    entry->was_repeated = !entry->key;
    for (;;) {
        /* However late its response comes, a request that left in time shows no stuck key. */
        bool leaves_in_time = case_clock(context) < polling.deadline;

        if (send_again(&record, trail, entry->key ? entry : trail_add_entry(trail, *entry)) < 0)
            return -1;
        if (may_pass(trail, record)) {
            if (polling_goes_on(&polling) || leaves_in_time)
                continue;
            entry->is_stuck = true;
            return polling_ran_in_full(&polling);
        }
        if (!record_is_open(trail, record))
            return 0;
        if (++errors >=
            (exchange_is_gateway_error(record->exchange) ? GATEWAY_ERROR_REPEATS : ERROR_REPEATS)) {
            entry->keeps_failing = true;
            return 0;
        }
        /* The repeats are spread out, so that a short outage is no finding. */
        if (errors < ERROR_REPEATS &&
            case_sleep(context, fmin(trail->settle * (double)errors / 4, context->run->limits.max_wait)) < 0)
            return -1;
    }
}

/* Its outcome stays unknown, but new requests like it show whether the error comes back. */
static bool has_failed_with_no_key(const struct trail *trail, const struct entry *entry)
{
    const struct record *last = trail_last(trail, entry);

    return last && record_is_open(trail, last) && !last->exchange->hangs_up && !entry->was_repeated &&
           !entry->is_altered && !entry->is_expected && !entry->is_provoked;
}

static bool is_in_doubt(const struct trail *trail, const struct entry *entry)
{
    const struct record *success = trail_success(trail, entry);

    if (!entry->key)
        return has_failed_with_no_key(trail, entry);
    if (entry->is_stuck)
        return false;
    if (entry->kind == MOVE_EVENT && !success)
        return true;
    FOR_RECORDS (each, trail) {
        if (each->entry != entry)
            continue;
        if (record_is_open(trail, each))
            return true;
        if (each->result == RESULT_REFUSED && (entry->kind == MOVE_EVENT || may_pass(trail, each)) &&
            !entry->is_expected && !entry->is_altered)
            return true;
    }
    return false;
}

/* A copy of it under a fresh key. */
static int replace(struct trail *trail, struct entry *entry)
{
    struct entry *fresh = trail_add_entry(trail, *entry);
    struct scope *scope = ARENA_NEW(trail->arena, struct scope);
    struct value *variables = value_map(trail->arena);
    const struct record *record;

    fresh->is_stuck = fresh->keeps_failing = fresh->was_repeated = false;
    if (entry->key) {
        fresh->outgoing.key = intent_fresh_key(trail->actor->intent, 0);
        fresh->key = fresh->outgoing.key->text;
        value_set(trail->arena, variables, "key", fresh->outgoing.key);
        *scope = (struct scope){.parent = entry->outgoing.scope, .variables = variables};
        fresh->outgoing.scope = scope;
    }
    if (send_again(&record, trail, fresh) < 0)
        return -1;
    return is_in_doubt(trail, fresh) ? retry_until_known(trail, fresh) : 0;
}

/* A conflict that follows an unknown outcome may be that copy's, and from any moment since. */
static bool is_unjudged(const struct trail *trail, const struct record *conflict)
{
    FOR_RECORDS (each, trail)
        if (each->entry == conflict->entry)
            return each != conflict || record_is_contended(trail, conflict);
    return false;
}

static int replace_contended(struct trail *trail)
{
    for (size_t i = 0, count = trail->entry_count; i < count; i++) {
        struct entry *entry = trail->entries[i];
        struct record *conflict = trail_conflict(trail, entry);

        if (!conflict || !is_unjudged(trail, conflict))
            continue;
        conflict->is_set_aside = true;
        if (!trail_success(trail, entry) && !conflict->may_be_replay && replace(trail, entry) < 0)
            return -1;
    }
    return 0;
}

static size_t count_successes(const struct trail *trail)
{
    size_t count = 0;

    for (size_t i = 0; i < trail->entry_count; i++)
        count += trail_success(trail, trail->entries[i]) != NULL;
    return count;
}

static int retry_each(struct trail *trail, bool is_first_pass)
{
    for (size_t i = 0; i < trail->entry_count; i++) {
        struct entry *entry = trail->entries[i];

        if (!is_in_doubt(trail, entry) || (!is_first_pass && trail_success(trail, entry)))
            continue;
        entry->keeps_failing = false;
        if (retry_until_known(trail, entry) < 0)
            return -1;
    }
    return 0;
}

/* Each new success may let in a copy that hung up and lands late, or an event that had come too early. */
int retry_all(struct trail *trail)
{
    for (size_t pass = 0; pass < MOST_PASSES; pass++) {
        size_t successes = count_successes(trail);

        if (retry_each(trail, pass == 0) < 0 || (pass == 0 && replace_contended(trail) < 0))
            return -1;
        if (count_successes(trail) == successes)
            break;
        /* What a step has counted is no longer the end. */
        trail->run->claim_count = 0;
    }
    return 0;
}

int retry_shadowed(struct trail *trail)
{
    for (size_t i = 0, count = trail->record_count; i < count; i++) {
        struct record *record = trail->records[i];
        struct entry *entry = record->entry;
        bool is_event = entry->kind == MOVE_EVENT && record->result != RESULT_SUCCESS;

        if (record->is_set_aside || !(is_event || record == trail_conflict(trail, entry)) ||
            !record_is_shadowed(trail, record))
            continue;
        record->is_set_aside = true;
        if (trail_success(trail, entry))
            continue;
        if (!is_event && replace(trail, entry) < 0)
            return -1;
    }
    trail->run->claim_count = 0;
    return retry_each(trail, false);
}
