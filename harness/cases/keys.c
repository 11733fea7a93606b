/* Cases about idempotency keys and the bodies that they guard. */
#include "generators.h"

#include "kontrak/base/clock.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/data/number.h"

enum { MAX_DEFAULT_EDITS = 25 };

static void add_edit(struct casting *casting, const struct value *path, const struct value *value)
{
    struct value *edits = value_map(casting->arena);

    value_add(casting->arena, edits, path, value);
    case_set(casting, case_add(casting, "another %s", path->text), "edits", edits);
}

static void raise_numbers(struct casting *casting, const struct value *node, const char *path)
{
    struct arena *arena = casting->arena;

    node = case_known_value(casting, node);
    if (node->type == VALUE_NUMBER && casting->cases->count < MAX_DEFAULT_EDITS)
        add_edit(casting, value_string(arena, path), value_number(arena, number_plus_one(arena, node->text)));
    for (size_t i = 0; node->type == VALUE_LIST && i < node->count; i++)
        raise_numbers(casting, node->items[i], arena_printf(arena, "%s[%zu]", path, i));
    FOR_MEMBERS (member, node)
        if (!member->key->is_template)
            raise_numbers(casting, member->value, jsonpath_member(arena, path, value_bytes(member->key)));
}

void cases_vary(struct casting *casting)
{
    const struct value *vary = value_get(casting->section, "vary");

    FOR_MEMBERS (edit, vary)
        add_edit(casting, edit->key, edit->value);
    if (!vary && case_body(casting))
        raise_numbers(casting, case_body(casting), "$");
}

static bool can_be_reordered(struct casting *casting, const struct value *node)
{
    node = case_known_value(casting, node);
    FOR_ITEMS (item, node)
        if (can_be_reordered(casting, item))
            return true;
    FOR_MEMBERS (member, node)
        if (node->count > 1 || can_be_reordered(casting, member->value))
            return true;
    return false;
}

void cases_encodings(struct casting *casting)
{
    const struct value *body = case_body(casting);

    if (body && can_be_reordered(casting, body))
        case_set_text(casting, case_add(casting, "members in another order"), "encode", "reordered");
    if (value_at(casting->section, "request.json"))
        case_set_text(casting, case_add(casting, "other spacing"), "encode", "spaced");
}

void cases_key_lengths(struct casting *casting)
{
    const struct value *longest = value_at(casting->section, "idempotency.max_length");

    case_set(casting, case_add(casting, "keys of the usual length"), "length", NULL);
    if (longest)
        case_set(casting, case_add(casting, "keys of %s characters", longest->text), "length", longest);
}

void cases_overlong_key(struct casting *casting)
{
    size_t length = value_size(value_at(casting->section, "idempotency.max_length")) + 1;

    case_set_number(casting, case_add(casting, "%zu characters", length), "length", (double)length);
}

/* The next one that takes keys, so that each operation is on both sides once. */
void cases_other_operation(struct casting *casting)
{
    const struct value *operations = value_get(casting->contract, "operations");
    size_t count = value_count(operations), own = 0;

    while (own < count && operations->members[own].value != casting->section)
        own++;
    for (size_t i = 1; i < count; i++) {
        const struct member *other = &operations->members[(own + i) % count];

        if (value_get(other->value, "idempotency")) {
            case_set(casting, case_add(casting, "then %s", other->key->text), "operation", other->key);
            return;
        }
    }
}

void cases_retention(struct casting *casting)
{
    double wait = 0.8 * value_seconds(value_at(casting->section, "idempotency.ttl"));

    if (wait <= value_seconds(value_at(casting->contract, "limits.max_wait")))
        case_set_number(casting, case_add(casting, "after %s", duration_text(casting->arena, wait)), "wait",
                        wait);
}
