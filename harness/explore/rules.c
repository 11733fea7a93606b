/* From a trail to the problem of ordering its writes, and from the checker's word to rulings. */
#include "trail.h"

#include "kontrak/model/lifecycle.h"

#include <math.h>

enum { MOST_WORK = 200000 };

/* Which refusals must be explained. */
enum { OF_EVENTS = 1, OF_SHADOWED = 2 };

struct posing {
    struct arena *arena;
    const struct trail *trail;
    const struct end_state *ending;
    unsigned refusals;

    struct order_problem problem;
    struct write *writes;
    const struct record **records; /* for each write */
    size_t count;
    struct value *versions; /* the one at place N is number N + 1 */
};

static size_t version_number(struct posing *posing, const struct value *version)
{
    if (!version)
        return NO_VERSION;
    for (size_t i = 0; i < posing->versions->count; i++)
        if (value_equal(posing->versions->items[i], version))
            return i + 1;
    if (posing->versions->count + 1 == SET_CAPACITY)
        return NO_VERSION;
    value_append(posing->arena, posing->versions, version);
    return posing->versions->count;
}

static void add_write(struct posing *posing, struct write write, const struct record *record)
{
    size_t count = posing->count;

    ARENA_PUSH(posing->arena, posing->writes, count, write);
    ARENA_PUSH(posing->arena, posing->records, posing->count, record);
}

/* Only versions that have an order can show that. A read that lags may show an older one later. */
static bool was_superseded(const struct trail *trail, const struct value *version, double by)
{
    FOR_RECORDS (each, trail)
        if (version && each->version && each->exchange->finished < by &&
            version_compare(each->version, version) == VERSION_FELL)
            return true;
    return false;
}

/* Anything may change a version unseen, but one that is there in the end was there all along. */
static bool was_current(const struct posing *posing, const struct entry *entry)
{
    return !entry->version || (posing->ending && posing->ending->version &&
                               value_equal(posing->ending->version, entry->version));
}

static bool must_explain(const struct posing *posing, const struct record *refusal)
{
    return !refusal->is_set_aside && !refusal->entry->is_provoked &&
           !record_is_contended(posing->trail, refusal) &&
           ((posing->refusals & OF_SHADOWED) || !record_is_shadowed(posing->trail, refusal));
}

/* The earliest copy that may be the one that ran, or NULL. */
static const struct record *first_runner(const struct trail *trail, const struct entry *entry)
{
    const struct record *first = NULL;

    FOR_RECORDS (each, trail)
        if (each->entry == entry && each->result != RESULT_REFUSED &&
            (!first || each->exchange->started < first->exchange->started))
            first = each;
    return first;
}

static void pose_call(struct posing *posing, const struct entry *entry)
{
    const struct trail *trail = posing->trail;
    const struct record *success = trail_success(trail, entry), *first = first_runner(trail, entry);
    const struct record *conflict = trail_conflict(trail, entry);
    struct write write = {entry->kind == MOVE_ACTION ? WRITE_ACTION : WRITE_UPDATE, .which = entry->which,
                          .result = WRITE_REFUSED};

    if (conflict && must_explain(posing, conflict) && was_current(posing, entry)) {
        write.start = conflict->exchange->started;
        write.end = conflict->exchange->finished;
        add_write(posing, write, conflict);
    }
    if (!first || !entry_may_have_acted(trail, entry))
        return;
    write.result = success ? WRITE_SUCCEEDED : WRITE_UNKNOWN;
    write.start = first->exchange->started;
    /* A duplicate may be refused before the first copy has done its work. */
    write.end = success && !success->may_be_replay ? success->exchange->finished : INFINITY;
    write.sent_version = version_number(posing, entry->version);
    write.was_superseded = was_superseded(trail, entry->version, write.start);
    /* A replay may show the resource as it is by then. */
    if (success == first)
        write.shown_version = version_number(posing, success->version);
    add_write(posing, write, success ? success : first);
}

static void pose_event(struct posing *posing, const struct entry *entry)
{
    const struct trail *trail = posing->trail;
    const struct record *success = trail_success(trail, entry), *first = first_runner(trail, entry);
    struct write write = {WRITE_EVENT, .which = topic_event_state(trail->topic, entry->which),
                          .result = WRITE_REFUSED};
    const struct record *last = trail_last(trail, entry);

    FOR_RECORDS (each, trail) {
        bool is_refusal = each->result == RESULT_REFUSED || (each == last && entry->keeps_failing);

        if (each->entry != entry || !is_refusal || !(posing->refusals & OF_EVENTS) || entry->is_expected ||
            !must_explain(posing, each))
            continue;
        write.start = each->exchange->started;
        write.end = each->exchange->finished;
        add_write(posing, write, each);
    }
    if (!first)
        return;
    write.result = success ? WRITE_SUCCEEDED : WRITE_UNKNOWN;
    write.start = first->exchange->started;
    write.end = INFINITY;
    add_write(posing, write, success ? success : first);
}

/* The request's first response tells where the resource began. */
static void pose_start(struct posing *posing, const struct entry *entry)
{
    const struct topic *topic = posing->trail->topic;
    const struct record *success = trail_success(posing->trail, entry);

    if (!success || entry != posing->trail->entries[0])
        return;
    posing->problem.initial_version = version_number(posing, success->version);
    if (value_get(topic->operation, "lifecycle") && topic_state(topic, success->state) != NO_STATE)
        posing->problem.initial = set_of(topic_state(topic, success->state));
}

static struct posing pose(struct arena *arena, const struct trail *trail, const struct end_state *ending,
                          unsigned refusals)
{
    struct posing posing = {arena, trail, ending, refusals, .versions = value_list(arena)};

    posing.problem =
        (struct order_problem){&trail->topic->model, .initial = trail->initial,
                               .final = ending ? ending->states : UINT64_MAX, .most_work = MOST_WORK};
    for (size_t i = 0; i < trail->entry_count; i++) {
        const struct entry *entry = trail->entries[i];

        if (entry->kind == MOVE_REQUEST)
            pose_start(&posing, entry);
        else if (entry->kind == MOVE_EVENT)
            pose_event(&posing, entry);
        else if (entry->kind != MOVE_READ)
            pose_call(&posing, entry);
    }
    posing.problem.writes = posing.writes;
    posing.problem.count = posing.count;
    return posing;
}

static enum order_verdict solve(struct arena *arena, const struct trail *trail,
                                const struct end_state *ending, unsigned refusals)
{
    struct posing posing = pose(arena, trail, ending, refusals);

    return order_find(&posing.problem).verdict;
}

static struct ruling explain_ending(const struct posing *posing, const char *states)
{
    const struct end_state *ending = &posing->trail->ending;

    return RULING_FAILURE(.message = arena_printf(posing->trail->arena, "no order of the moves ends in %s",
                                                  ending->state),
                          .expected = states, .actual = ending->state, .decisive = ending->exchange);
}

static struct ruling explain(const struct posing *posing, struct order order)
{
    const struct trail *trail = posing->trail;
    struct arena *arena = trail->arena;
    const char *states = topic_describe_states(arena, trail->topic, order.states);

    if (order.stuck_at >= posing->count)
        return explain_ending(posing, states);

    const struct write *write = &posing->writes[order.stuck_at];
    const struct record *record = posing->records[order.stuck_at];
    const char *name = entry_name(trail, record->entry);
    struct ruling ruling = RULING_FAILURE(.expected = "a conflict", .actual = record_response(trail, record),
                                          .decisive = record->exchange);

    if (write->result == WRITE_REFUSED) {
        ruling.expected = "a success";
        ruling.message = arena_printf(
            arena, "no order of the moves explains why %s was refused: %s allows it", name, states);
    } else if (write->kind == WRITE_UPDATE) {
        ruling.message =
            arena_printf(arena, "no order of the moves lets %s succeed: its version was an old one", name);
    } else if (trail->topic->model.actions[write->which].from & order.states) {
        ruling.message = arena_printf(arena, "no order of the moves lets %s succeed: at_most is %zu", name,
                                      trail->topic->model.actions[write->which].at_most);
    } else {
        ruling.message =
            arena_printf(arena, "no order of the moves lets %s succeed: the state was %s", name, states);
    }
    return ruling;
}

static const struct ruling too_hard = {VERDICT_INCONCLUSIVE,
                                       .message = "the history has too many orders to judge"};

static struct ruling judge_order(const struct posing *posing)
{
    struct order order = order_find(&posing->problem);

    if (order.verdict == ORDER_TOO_HARD || posing->trail->topic->is_too_large)
        return too_hard;
    return order.verdict == ORDER_FOUND ? (struct ruling){.verdict = VERDICT_PASS} : explain(posing, order);
}

/* An effect of the resource's events, whichever they are, is that of the last. */
static bool counts_event(const struct posing *posing, const struct count *count, const struct entry *entry)
{
    if (count->kind != MOVE_EVENT || entry->kind != MOVE_EVENT)
        return false;
    return count->event ? count->event == entry
                        : entry->which + 1 == value_count(posing->trail->topic->sequence);
}

static void require_count(struct posing *posing, struct effect_range *ranges, const struct count *count)
{
    if (count->kind == MOVE_ACTION)
        ranges[count->which] =
            (struct effect_range){(size_t)fmax(count->value, 0), (size_t)fmax(count->value, 0)};
    for (size_t i = 0; i < posing->count; i++)
        if (count->value < 1 && counts_event(posing, count, posing->records[i]->entry))
            posing->writes[i].had_no_effect = true;
}

/* Adds the counts one at a time, to find the one that no order explains. */
static struct ruling judge_counts(struct posing *posing)
{
    const struct trail *trail = posing->trail;
    size_t action_count = trail->topic->model.action_count;
    struct effect_range *ranges = ARENA_ARRAY(posing->arena, struct effect_range, action_count);

    for (size_t i = 0; i < action_count; i++)
        ranges[i].most = SIZE_MAX;
    posing->problem.effects = ranges;
    for (size_t i = 0; i < posing->ending->count_count; i++) {
        const struct count *count = &posing->ending->counts[i];

        if (!count->is_read || count->kind == MOVE_REQUEST)
            continue;
        require_count(posing, ranges, count);

        enum order_verdict verdict = order_find(&posing->problem).verdict;

        if (verdict == ORDER_TOO_HARD)
            return too_hard;
        if (verdict == ORDER_IMPOSSIBLE)
            return RULING_FAILURE(.message = arena_printf(
                                      trail->arena, "%s, %s", count_describe(trail, count),
                                      count->kind == MOVE_EVENT ? "though it moved the state"
                                                                : "which no order of the moves explains"),
                                  .decisive = count->exchange,
                                  .fix = "Commit a change of state and its effect together, or neither.");
    }
    return (struct ruling){.verdict = VERDICT_PASS};
}

static struct ruling judge_refused_events(struct arena *arena, const struct trail *trail,
                                          const struct end_state *ending)
{
    struct posing posing = pose(arena, trail, ending, OF_SHADOWED | OF_EVENTS);
    struct order order = order_find(&posing.problem);

    if (order.verdict != ORDER_IMPOSSIBLE)
        return order.verdict == ORDER_FOUND ? (struct ruling){.verdict = VERDICT_PASS} : too_hard;
    /* Only a refusal can be to blame, wherever the orders came to a stop. */
    for (size_t i = posing.count;
         i > 0 && (order.stuck_at == posing.count || posing.writes[order.stuck_at].result != WRITE_REFUSED);
         i--)
        if (posing.writes[i - 1].kind == WRITE_EVENT && posing.writes[i - 1].result == WRITE_REFUSED)
            order.stuck_at = i - 1;

    struct ruling ruling = explain(&posing, order);

    ruling.fix = "Accept an event whose state is the next one, or its provider will give up on it.";
    return ruling;
}

void rules_judge(struct trail *trail, const struct end_state *ending)
{
    struct ruling *keys = &trail->rulings[RULE_KEYS], *effects = &trail->rulings[RULE_EFFECTS],
                  *states = &trail->rulings[RULE_STATES];
    struct arena *arena = arena_new();
    struct posing posing = pose(arena, trail, ending, ending ? OF_SHADOWED : 0);

    *keys = key_rule(trail);
    *effects = ending ? effect_rule(trail, ending) : (struct ruling){.verdict = VERDICT_SKIP};
    *states = judge_order(&posing);
    if (states->verdict == VERDICT_FAIL)
        states->is_definite = !ending || solve(arena, trail, NULL, 0) == ORDER_IMPOSSIBLE;
    if (states->verdict == VERDICT_PASS && ending && keys->verdict == VERDICT_PASS)
        *keys = judge_refused_events(arena, trail, ending);
    if (states->verdict == VERDICT_PASS && ending && effects->verdict == VERDICT_PASS)
        *effects = judge_counts(&posing);
    if (states->verdict == VERDICT_INCONCLUSIVE && effects->verdict == VERDICT_PASS)
        *effects = too_hard;
    if (effects->verdict == VERDICT_PASS)
        effects->lacks_probe = trail->lacks_probe;
    if (states->verdict == VERDICT_PASS && !topic_has_rules(trail->topic))
        states->verdict = VERDICT_SKIP;
    arena_free(arena);
}

bool rules_turn_on_shadow(const struct trail *trail)
{
    struct arena *arena = arena_new();
    bool turns = false;

    for (unsigned refusals = 0; refusals <= OF_EVENTS && !turns; refusals++)
        turns = solve(arena, trail, &trail->ending, refusals | OF_SHADOWED) == ORDER_IMPOSSIBLE &&
                solve(arena, trail, &trail->ending, refusals) == ORDER_FOUND;
    arena_free(arena);
    return turns;
}
