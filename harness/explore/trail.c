/* Noting responses, and what follows from their times. */
#include "trail.h"

#include "kontrak/model/response.h"
#include "kontrak/runtime/outcome.h"

#include <string.h>

enum { MOST_RECORDS = 500 };

struct entry *trail_add_entry(struct trail *trail, struct entry entry)
{
    struct entry *kept = ARENA_NEW(trail->arena, struct entry);

    *kept = entry;
    kept->turn = trail->run->round + trail->entry_count;
    ARENA_PUSH(trail->arena, trail->entries, trail->entry_count, kept);
    return kept;
}

size_t entry_next_replica(const struct trail *trail, struct entry *entry)
{
    size_t count = trail->run->context.run->replica_count;

    return count > 0 && !entry->is_altered ? 1 + entry->turn++ % count : 0;
}

bool entry_deletes(const struct entry *entry)
{
    return entry->kind == MOVE_ACTION &&
           value_is_text(value_get(entry->outgoing.request, "method"), "DELETE");
}

/* To what follows an action that deletes the resource, that is the conflict. */
static bool finds_it_deleted(const struct trail *trail, const struct attempt *attempt)
{
    for (size_t i = 0; i < trail->entry_count; i++)
        if (entry_deletes(trail->entries[i]))
            return attempt_is(attempt, OUTCOMES(OUTCOME_NOT_FOUND), trail->run->context.run->contract);
    return false;
}

static void classify(struct record *record, const struct trail *trail, const struct attempt *attempt)
{
    const struct value *contract = trail->run->context.run->contract;
    struct attempt repeated = {attempt->actor, attempt->exchange, .reuses_key = true};
    int status = attempt->exchange->status;
    bool is_admitted = status && attempt_is_admitted(attempt, contract);

    if (status && record->entry->kind != MOVE_EVENT) {
        record->may_be_in_flight = attempt_is(&repeated, OUTCOMES(OUTCOME_IN_FLIGHT), contract);
        record->may_be_conflict =
            attempt_is(attempt, OUTCOMES(OUTCOME_CONFLICT), contract) || finds_it_deleted(trail, attempt);
        record->may_be_replay = is_admitted && status >= 400;
    }
    /* An outcome that has a code says more than a bare status. */
    if (record->may_be_in_flight &&
        value_get(value_at(trail->topic->operation, "idempotency.in_flight"), "code"))
        record->may_be_conflict = false;
    if (status == 0)
        record->result = RESULT_NONE;
    else if (is_admitted &&
             !(record->may_be_replay && record->may_be_conflict && record->entry->kind != MOVE_REQUEST))
        record->result = RESULT_SUCCESS;
    else if (status >= 500 && !record->may_be_in_flight && !record->may_be_conflict)
        record->result = RESULT_ERROR;
    else
        record->result = RESULT_REFUSED;
}

struct record *trail_record(struct trail *trail, struct entry *entry, const struct attempt *attempt)
{
    const struct value *operation = trail->topic->operation;
    struct exchange *exchange = attempt->exchange;

    if (trail->record_count == MOST_RECORDS) {
        trail->is_overfull = true;
        return NULL;
    }

    struct record *record = ARENA_NEW(trail->arena, struct record);

    *record = (struct record){.entry = entry, .exchange = exchange};
    exchange_hold(exchange, trail->arena);
    classify(record, trail, attempt);
    ARENA_PUSH(trail->arena, trail->records, trail->record_count, record);
    if (record->result != RESULT_SUCCESS || record->may_be_replay || entry->kind == MOVE_EVENT)
        return record;
    record->id = response_read(exchange, value_get(operation, "id"));
    /* An action may respond with a resource of its own, such as a refund. */
    if (entry->kind != MOVE_ACTION || !record->id ||
        value_has_text(intent_get(trail->actor->intent, "id"), record->id)) {
        record->state = response_read(exchange, value_get(operation, "state"));
        record->version = response_read(exchange, value_get(operation, "version"));
    }
    return record;
}

const struct record *trail_success(const struct trail *trail, const struct entry *entry)
{
    const struct record *first = NULL;

    FOR_RECORDS (each, trail)
        if (each->entry == entry && each->result == RESULT_SUCCESS &&
            (!first || each->exchange->finished < first->exchange->finished))
            first = each;
    return first;
}

const struct record *trail_last(const struct trail *trail, const struct entry *entry)
{
    for (size_t i = trail->record_count; i > 0; i--)
        if (trail->records[i - 1]->entry == entry)
            return trail->records[i - 1];
    return NULL;
}

/* Whether `other` overlaps the record, had it gone on for so much longer. */
static bool overlaps(const struct record *record, const struct record *other, double longer)
{
    return other != record && other->entry->kind != MOVE_READ &&
           other->exchange->started <= record->exchange->finished &&
           other->exchange->finished + longer >= record->exchange->started;
}

static bool may_go_on(const struct record *record)
{
    return record->result == RESULT_NONE || record->result == RESULT_ERROR;
}

bool record_is_in_flight(const struct trail *trail, const struct record *record)
{
    if (!record->may_be_in_flight || !record->entry->key || record->result != RESULT_REFUSED)
        return false;
    /* These have no conflict that it could be instead. */
    if (!record->may_be_conflict || record->entry->kind == MOVE_REQUEST)
        return true;
    FOR_RECORDS (other, trail) {
        if (other->entry != record->entry)
            continue;
        if (other->result == RESULT_SUCCESS && other->exchange->started <= record->exchange->finished)
            return true;
        if (overlaps(record, other, may_go_on(other) ? trail->settle : 0))
            return true;
    }
    return false;
}

bool record_is_open(const struct trail *trail, const struct record *record)
{
    return may_go_on(record) || record_is_in_flight(trail, record);
}

bool entry_may_have_acted(const struct trail *trail, const struct entry *entry)
{
    const struct record *last = trail_last(trail, entry);

    if (!last)
        return false;
    return trail_success(trail, entry) || record_is_open(trail, last) || last->may_be_replay ||
           entry->is_provoked;
}

bool record_is_contended(const struct trail *trail, const struct record *record)
{
    FOR_RECORDS (other, trail)
        if (overlaps(record, other, 0))
            return true;
    return false;
}

bool record_is_shadowed(const struct trail *trail, const struct record *record)
{
    FOR_RECORDS (other, trail) {
        bool is_event = other->entry->kind == MOVE_EVENT;
        bool lingers =
            is_event ? other->result == RESULT_SUCCESS || other->result == RESULT_NONE : may_go_on(other);

        if (lingers && overlaps(record, other, trail->settle))
            return true;
    }
    return false;
}

struct record *trail_conflict(const struct trail *trail, const struct entry *entry)
{
    if ((entry->kind != MOVE_ACTION && entry->kind != MOVE_UPDATE) || entry->is_altered)
        return NULL;
    FOR_RECORDS (each, trail) {
        if (each->entry != entry || record_is_open(trail, each))
            continue;
        if (each->result != RESULT_REFUSED || !each->may_be_conflict)
            return NULL;
        return each;
    }
    return NULL;
}

const char *entry_name(const struct trail *trail, const struct entry *entry)
{
    size_t namesakes = 0, place = 0;

    for (size_t i = 0; i < trail->entry_count; i++) {
        if (strcmp(trail->entries[i]->name, entry->name) == 0)
            namesakes++;
        if (trail->entries[i] == entry)
            place = namesakes;
    }
    if (namesakes == 1 || entry->kind == MOVE_READ)
        return entry->name;
    return arena_printf(trail->arena, "%s %zu", entry->name, place);
}

const char *record_response(const struct trail *trail, const struct record *record)
{
    if (record->result == RESULT_NONE)
        return record->exchange->hangs_up ? "hung up" : "no response";
    return response_describe(trail->arena, record->exchange, trail->run->context.run->contract);
}
