/* Cases about idempotency keys and the bodies that they guard. */
#include "generators.h"

#include "kontrak/model/idempotency.h"

#include "kontrak/base/clock.h"

static void cases_keyed(struct case_input *input)
{
    cases_none(input, NULL, "the operation takes no key");
    if (operation_has_key(input->section))
        case_add(input, "a key");
}

static void cases_replays(struct case_input *input)
{
    if (operation_refuses_duplicates(input->section))
        cases_none(input, NULL, "a duplicate is refused, and not replayed");
    else
        cases_keyed(input);
}

static void cases_failures(struct case_input *input)
{
    bool is_released = value_is_text(value_at(input->section, "idempotency.failures"), "released");
    struct value *the_case = value_map(input->arena), *outcomes = value_list(input->arena);

    value_append(input->arena, outcomes, value_string(input->arena, "success"));
    value_append(input->arena, outcomes, value_string(input->arena, "replay"));
    if (!is_released)
        value_append(input->arena, outcomes, value_string(input->arena, "same-failure"));
    case_set(input, the_case, "outcomes", outcomes);
    case_set_text(input, the_case, "says",
                  is_released ? "after a failure the key was not released"
                              : "after a failure the retry neither succeeded nor got the same error");
    value_append(input->arena, input->cases, the_case);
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

    /* The order of parts may matter, as where a file must come last. */
    if (value_at(input->section, "request.multipart"))
        case_set_text(input, case_add(input, "another boundary"), "encode", "spaced");
    else if (body && can_be_reordered(input, body))
        case_set_text(input, case_add(input, "members in another order"), "encode", "reordered");
    if (!value_at(input->section, "request.json"))
        return;
    case_set_text(input, case_add(input, "other spacing"), "encode", "spaced");
    case_set_text(input, case_add(input, "needless escapes"), "encode", "odd");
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

/* Such as a deposit and a withdrawal, which a digest of the body alone cannot tell apart. */
static bool is_twin(const struct case_input *input, const struct value *other)
{
    const struct case_input of_other = {.arena = input->arena, .section = other};
    const struct value *path = value_at(input->section, "request.path"),
                       *other_path = value_at(other, "request.path");
    const struct value *body = case_body(input), *other_body = case_body(&of_other);

    return path && other_path && !value_equal(path, other_path) && body && other_body &&
           value_equal(body, other_body);
}

static void add_other_operation(struct case_input *input, const struct member *other, bool shares_ref)
{
    struct value *the_case =
        case_add(input, "then %s%s", other->key->text, shares_ref ? ", with the same payload" : "");

    case_set(input, the_case, "operation", other->key);
    case_set_text(input, the_case, "label", shares_ref ? "twin" : "second");
    case_set_text(input, the_case, "ref_of", shares_ref ? "main" : NULL);
}

/* The next one that takes keys, so that each operation is on both sides once, and the next twin. */
static void cases_other_operation(struct case_input *input)
{
    const struct value *operations = value_get(input->contract, "operations");
    size_t count = value_count(operations), own = 0;

    while (own < count && operations->members[own].value != input->section)
        own++;
    for (size_t i = 1; i < count; i++) {
        const struct member *other = &operations->members[(own + i) % count];

        if (!operation_has_key(other->value))
            continue;
        if (value_count(input->cases) == 0)
            add_other_operation(input, other, false);
        if (is_twin(input, other->value)) {
            add_other_operation(input, other, true);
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
    {"keyed", cases_keyed},
    {"replays", cases_replays},
    {"failures", cases_failures},
    {"encodings", cases_encodings},
    {"key-lengths", cases_key_lengths},
    {"overlong-key", cases_overlong_key},
    {"other-operation", cases_other_operation},
    {"retention", cases_retention},
    {0},
};
