/* Cases about idempotency keys and the bodies that they guard. */
#include "generators.h"

#include "kontrak/base/clock.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/data/number.h"

enum { MAX_DEFAULT_EDITS = 25 };

static void add_edit(struct case_input *input, const struct value *path, const struct value *value)
{
    struct value *edits = value_map(input->arena);

    value_add(input->arena, edits, path, value);
    case_set(input, case_add(input, "another %s", path->text), "edits", edits);
}

static void raise_numbers(struct case_input *input, const struct value *node, const char *path)
{
    struct arena *arena = input->arena;

    node = case_known_value(input, node);
    if (node->type == VALUE_NUMBER && input->cases->count < MAX_DEFAULT_EDITS)
        add_edit(input, value_string(arena, path), value_number(arena, number_plus_one(arena, node->text)));
    for (size_t i = 0; node->type == VALUE_LIST && i < node->count; i++)
        raise_numbers(input, node->items[i], arena_printf(arena, "%s[%zu]", path, i));
    FOR_MEMBERS (member, node)
        if (!member->key->is_template)
            raise_numbers(input, member->value, jsonpath_member(arena, path, value_bytes(member->key)));
}

void cases_vary(struct case_input *input)
{
    const struct value *vary = value_get(input->section, "vary");

    FOR_MEMBERS (edit, vary)
        add_edit(input, edit->key, edit->value);
    if (!vary && case_body(input))
        raise_numbers(input, case_body(input), "$");
}

static bool can_be_reordered(struct case_input *input, const struct value *node)
{
    node = case_known_value(input, node);
    FOR_ITEMS (item, node)
        if (can_be_reordered(input, item))
            return true;
    FOR_MEMBERS (member, node)
        if (node->count > 1 || can_be_reordered(input, member->value))
            return true;
    return false;
}

static void cases_encodings(struct case_input *input)
{
    const struct value *body = case_body(input);

    if (body && can_be_reordered(input, body))
        case_set_text(input, case_add(input, "members in another order"), "encode", "reordered");
    if (value_at(input->section, "request.json"))
        case_set_text(input, case_add(input, "other spacing"), "encode", "spaced");
}

static void cases_key_lengths(struct case_input *input)
{
    const struct value *longest = value_at(input->section, "idempotency.max_length");

    case_set(input, case_add(input, "keys of the usual length"), "length", NULL);
    if (longest)
        case_set(input, case_add(input, "keys of %s characters", longest->text), "length", longest);
}

static void cases_overlong_key(struct case_input *input)
{
    size_t length = value_size(value_at(input->section, "idempotency.max_length")) + 1;

    case_set_number(input, case_add(input, "%zu characters", length), "length", (double)length);
}

/* The next one that takes keys, so that each operation is on both sides once. */
static void cases_other_operation(struct case_input *input)
{
    const struct value *operations = value_get(input->contract, "operations");
    size_t count = value_count(operations), own = 0;

    while (own < count && operations->members[own].value != input->section)
        own++;
    for (size_t i = 1; i < count; i++) {
        const struct member *other = &operations->members[(own + i) % count];

        if (value_get(other->value, "idempotency")) {
            case_set(input, case_add(input, "then %s", other->key->text), "operation", other->key);
            return;
        }
    }
}

static void cases_retention(struct case_input *input)
{
    double wait = 0.8 * value_seconds(value_at(input->section, "idempotency.ttl"));

    if (wait <= value_seconds(value_at(input->contract, "limits.max_wait")))
        case_set_number(input, case_add(input, "after %s", duration_text(input->arena, wait)), "wait", wait);
}

const struct generator keys_generators[] = {
    {"vary", cases_vary},
    {"encodings", cases_encodings},
    {"key-lengths", cases_key_lengths},
    {"overlong-key", cases_overlong_key},
    {"other-operation", cases_other_operation},
    {"retention", cases_retention},
    {0},
};
