#include "event_match.h"

#include "kontrak/model/response.h"

struct pair {
    const struct value *fields;
    struct exchange *earlier, *later;
};

static bool are_equal(const struct value *a, const struct value *b)
{
    return a && b ? value_equal(a, b) : a == b;
}

static bool field_is(const struct pair *pair, const char *name, const struct value *before,
                     const struct value *after)
{
    const struct value *location = value_get(pair->fields, name);

    return are_equal(arrival_read(pair->earlier, location), before) &&
           are_equal(arrival_read(pair->later, location), after);
}

static bool agree_in(const struct pair *pair, const char *name)
{
    const struct value *location = value_get(pair->fields, name);

    return are_equal(arrival_read(pair->earlier, location), arrival_read(pair->later, location));
}

/* But for the id and the time, which a faulty sender takes anew for each attempt. */
static bool say_the_same(const struct pair *pair, const struct value *before, const struct value *after)
{
    if (!value_is(before, VALUE_MAP) || !value_is(after, VALUE_MAP))
        return are_equal(before, after) || field_is(pair, "id", before, after) ||
               field_is(pair, "time", before, after);
    FOR_MEMBERS (member, before)
        if (!say_the_same(pair, member->value, value_get_bytes(after, value_bytes(member->key))))
            return false;
    return before->count == after->count;
}

static bool is_retry_under_new_id(struct event_matcher *matcher, const struct pair *pair)
{
    if (say_the_same(pair, exchange_fields(pair->earlier), exchange_fields(pair->later)))
        return true;
    matcher->has_seen_look_alikes |= pair->earlier->status == 200;
    return !matcher->has_seen_look_alikes;
}

const struct move *event_match(struct event_matcher *matcher, const struct history *deliveries,
                               struct exchange *arrival)
{
    const struct move *same_id = NULL, *other_id = NULL;
    struct pair pair = {matcher->fields, .later = arrival};

    FOR_EVIDENCE (move, deliveries) {
        pair.earlier = move->exchange;
        if (pair.earlier->attempt == 0 || !agree_in(&pair, "resource") || !agree_in(&pair, "type"))
            continue;

        bool is_unchanged = agree_in(&pair, "version") && agree_in(&pair, "state");

        if (!agree_in(&pair, "id")) {
            if (is_unchanged)
                other_id = move;
            continue;
        }
        /* A sender may fill in each attempt from the resource as it is by then. */
        if (is_unchanged || (move->id && pair.earlier->status / 100 != 2))
            same_id = move;
    }
    if (same_id || !other_id)
        return same_id;
    pair.earlier = other_id->exchange;
    return is_retry_under_new_id(matcher, &pair) ? other_id : NULL;
}
