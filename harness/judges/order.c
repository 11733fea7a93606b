/* A depth-first search over orders, after Wing and Gong, that remembers the positions it has seen. */
#include "kontrak/judges/order.h"

#include "kontrak/base/arena.h"

#include <math.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

static void show_version(struct position *position, size_t version)
{
    if (version == NO_VERSION)
        return;
    position->old_versions = (position->old_versions | set_of(position->version)) & ~set_of(version);
    position->version = (uint32_t)version;
}

static size_t effects_of(const struct order_problem *problem, struct position here, size_t action)
{
    size_t count = 0;

    for (size_t i = 0; i < problem->count; i++)
        if (set_has(here.effective, i) && problem->writes[i].which == action)
            count++;
    return count;
}

static size_t step_action(struct position *out, const struct order_problem *problem, size_t index)
{
    const struct write *write = &problem->writes[index];
    const struct model_action *action = &problem->model->actions[write->which];
    bool is_in_from = set_has(action->from, out->state);
    bool is_allowed =
        is_in_from && (action->at_most == 0 || effects_of(problem, *out, write->which) < action->at_most);

    if (write->result == WRITE_REFUSED)
        return !is_allowed;
    show_version(out, write->shown_version);
    if (!is_allowed)
        return !is_in_from && out->state == action->to;
    out->effective |= set_of(index);
    if (action->to != NO_STATE)
        out->state = (uint32_t)action->to;
    return 1;
}

/* A refusal is among the writes only if its version is known to have been the current one. */
static size_t step_update(struct position *out, const struct model *model, const struct write *write)
{
    if (write->result == WRITE_REFUSED)
        return set_has(model->final, out->state);
    if (write->sent_version != NO_VERSION) {
        if (write->was_superseded || set_has(out->old_versions, write->sent_version))
            return 0;
        show_version(out, write->sent_version);
    }
    show_version(out, write->shown_version);
    return 1;
}

static size_t step_event(struct position out[2], const struct model *model, const struct write *write)
{
    size_t state = out->state, count = 0;
    bool is_due = state != write->which && set_has(model->next[state], write->which);
    struct position moved = *out;

    if (write->result == WRITE_REFUSED)
        return !is_due;
    if (!is_due)
        count++;
    if (state == write->which || !set_has(model->ahead[state], write->which) || write->had_no_effect)
        return count;
    moved.state = (uint32_t)write->which;
    moved.old_versions |= set_of(moved.version);
    moved.version = NO_VERSION;
    out[count] = moved;
    return count + 1;
}

size_t model_step(struct position out[2], const struct order_problem *problem, struct position here,
                  size_t write)
{
    here.done |= set_of(write);
    out[0] = here;
    if (problem->writes[write].kind == WRITE_ACTION)
        return step_action(out, problem, write);
    if (problem->writes[write].kind == WRITE_UPDATE)
        return step_update(out, problem->model, &problem->writes[write]);
    return step_event(out, problem->model, &problem->writes[write]);
}

bool model_may_end(const struct order_problem *problem, struct position here)
{
    for (size_t action = 0; problem->effects && action < problem->model->action_count; action++) {
        size_t count = effects_of(problem, here, action);

        if (count < problem->effects[action].least || count > problem->effects[action].most)
            return false;
    }
    return set_has(problem->final, here.state);
}

struct slot {
    bool is_taken;
    struct position position;
};

struct search {
    const struct order_problem *problem;
    struct arena *arena;
    struct slot *seen;
    size_t seen_count, capacity;
    uint64_t required; /* the writes whose results are known */
    int furthest;
    struct order order;
};

static struct slot *slot_of(const struct search *search, struct position position)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = (uint64_t)position.state << 8 | position.version;

    hash = (hash ^ position.done) * odd;
    hash = (hash ^ hash >> 32 ^ position.effective) * odd;
    hash = (hash ^ hash >> 32 ^ position.old_versions) * odd;
    for (size_t at = hash >> 32;; at++) {
        struct slot *slot = &search->seen[at & (search->capacity - 1)];

        if (!slot->is_taken || memcmp(&slot->position, &position, sizeof position) == 0)
            return slot;
    }
}

static void grow(struct search *search)
{
    const struct slot *old = search->seen;
    size_t old_capacity = search->capacity;

    search->capacity = old_capacity ? 2 * old_capacity : FIRST_CAPACITY;
    search->seen = ARENA_ARRAY(search->arena, struct slot, search->capacity);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].is_taken)
            *slot_of(search, old[i].position) = old[i];
}

static bool is_new(struct search *search, struct position position)
{
    if (2 * search->seen_count >= search->capacity)
        grow(search);

    struct slot *slot = slot_of(search, position);

    if (slot->is_taken)
        return false;
    *slot = (struct slot){true, position};
    search->seen_count++;
    return true;
}

/* Of the required writes that are left, the one that ended first; `count` if none is left. */
static size_t most_urgent(const struct search *search, struct position here)
{
    const struct order_problem *problem = search->problem;
    size_t urgent = problem->count;

    for (size_t i = 0; i < problem->count; i++)
        if (set_has(search->required & ~here.done, i) &&
            (urgent == problem->count || problem->writes[i].end < problem->writes[urgent].end))
            urgent = i;
    return urgent;
}

static void note_progress(struct search *search, struct position here, size_t urgent)
{
    int progress = __builtin_popcountll(here.done & search->required);

    if (progress > search->furthest) {
        search->furthest = progress;
        search->order.stuck_at = urgent;
        search->order.states = 0;
    }
    if (progress == search->furthest && urgent == search->order.stuck_at)
        search->order.states |= set_of(here.state);
}

static bool visit(struct search *search, struct position here);

/* The resource stays where it is, or moves by itself. Both return true once the search is over. */
static bool drift_from(struct search *search, struct position here)
{
    uint64_t states = search->problem->model->drift[here.state];

    if (visit(search, here))
        return true;
    for (; states; states &= states - 1) {
        here.state = (uint32_t)__builtin_ctzll(states);
        if (visit(search, here))
            return true;
    }
    return false;
}

static bool visit(struct search *search, struct position here)
{
    const struct order_problem *problem = search->problem;

    if (!is_new(search, here))
        return false;
    if (search->seen_count > problem->most_work) {
        search->order.verdict = ORDER_TOO_HARD;
        return true;
    }

    size_t urgent = most_urgent(search, here);
    double horizon = urgent < problem->count ? problem->writes[urgent].end : INFINITY;

    note_progress(search, here, urgent);
    if (urgent == problem->count && model_may_end(problem, here)) {
        search->order.verdict = ORDER_FOUND;
        return true;
    }
    for (size_t i = 0; i < problem->count; i++) {
        struct position after[2];

        if (set_has(here.done, i) || problem->writes[i].start > horizon)
            continue;
        for (size_t count = model_step(after, problem, here, i); count > 0; count--)
            if (drift_from(search, after[count - 1]))
                return true;
    }
    return false;
}

struct order order_find(const struct order_problem *problem)
{
    if (problem->count > SET_CAPACITY)
        return (struct order){.verdict = ORDER_TOO_HARD};

    struct search search = {problem, arena_new(), .furthest = -1, .order.verdict = ORDER_IMPOSSIBLE};

    for (size_t i = 0; i < problem->count; i++)
        if (problem->writes[i].result != WRITE_UNKNOWN)
            search.required |= set_of(i);
    for (uint32_t state = 0; state < problem->model->state_count; state++)
        if (set_has(problem->initial, state) &&
            drift_from(&search,
                       (struct position){.state = state, .version = (uint32_t)problem->initial_version}))
            break;
    arena_free(search.arena);
    return search.order;
}
