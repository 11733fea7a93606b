#include "kontrak/model/ownership.h"

#include <string.h>

/* A shorter id may be any number in a response. */
enum { DISTINCT_ID_LENGTH = 8 };

/* Of the members that the request set, how many two reads show alike, and how many not. */
struct likeness {
    size_t same, different;
};

/* With no `text`, any value will do. */
static bool has_member(const struct value *tree, const struct value *name, const struct value *text)
{
    FOR_ITEMS (item, tree)
        if (has_member(item, name, text))
            return true;
    FOR_MEMBERS (member, tree) {
        bool fits = value_is_scalar(member->value) && (!text || value_has_text(member->value, text));

        if ((fits && value_equal(member->key, name)) || has_member(member->value, name, text))
            return true;
    }
    return false;
}

bool tree_has_member(const struct value *tree, const struct member *member)
{
    return has_member(tree, member->key, member->value);
}

static bool has_scalar(const struct value *tree, const struct value *scalar)
{
    FOR_ITEMS (item, tree)
        if (has_scalar(item, scalar))
            return true;
    FOR_MEMBERS (member, tree)
        if (has_scalar(member->value, scalar))
            return true;
    return value_is_scalar(tree) && value_has_text(tree, scalar);
}

static void compare(struct likeness *likeness, const struct value *own, const struct value *foreign,
                    const struct value *sent)
{
    for (size_t i = 0; value_item(own, i) && value_item(foreign, i); i++)
        compare(likeness, value_item(own, i), value_item(foreign, i), sent);
    FOR_MEMBERS (member, own) {
        const struct value *other = value_get_bytes(foreign, value_bytes(member->key));

        if (!other || other->type == VALUE_NULL)
            continue;
        compare(likeness, member->value, other, sent);
        if (!value_is_scalar(member->value) || !has_member(sent, member->key, NULL))
            continue;
        if (value_equal(member->value, other))
            likeness->same++;
        else
            likeness->different++;
    }
}

static bool holds_id(const struct move *foreign, const struct value *id)
{
    const struct value *body = exchange_json(foreign->exchange);

    if (!value_is_scalar(id))
        return false;
    if (value_has_text(foreign->id, id))
        return true;
    if (id->count < DISTINCT_ID_LENGTH)
        return false;
    return body ? has_scalar(body, id) : bytes_contain(foreign->exchange->response.body, value_bytes(id));
}

enum sight tenant_sight(const struct move *foreign, const struct move *made, struct exchange *own)
{
    struct exchange *exchange = foreign->exchange;
    struct bytes ref = bytes_of(made->ref), body = exchange->response.body;
    /* A response may repeat what it was asked for. */
    bool was_told = strstr(exchange->url, made->ref) || bytes_contain(exchange->request.body, ref);
    struct likeness likeness = {0};

    if (!was_told && bytes_contain(body, ref))
        return SIGHT_RESOURCE;
    if (!foreign->is_admitted)
        return SIGHT_NOTHING;
    compare(&likeness, exchange_json(own), exchange_json(exchange), exchange_fields(made->exchange));
    if (likeness.different > 0)
        return SIGHT_NAMESAKE;
    if (holds_id(foreign, made->id) || likeness.same > (was_told ? 1 : 0) ||
        (body.length > 0 && bytes_equal(body, own->response.body)))
        return SIGHT_RESOURCE;
    return SIGHT_NOTHING;
}
