/* A request that must be refused. */
#include "generators.h"

/* Just one, the first that the contract allows for. It is sent after the plain request, with the same key. */
static void cases_refusal(struct case_input *input)
{
    bool is_json = value_at(input->section, "request.json") != NULL;
    bool has_auth = value_get(input->contract, "auth") != NULL;
    bool needs_key = value_is_true(value_at(input->section, "idempotency.required"));

    if (value_get(input->section, "idempotency"))
        cases_vary(input);
    const struct value *edits = value_get(value_item(input->cases, 0), "edits");

    input->cases->count = 0;
    if (!is_json && !has_auth && !needs_key && !edits)
        return;
    struct value *the_case = case_add(input, "a success and an error");

    case_set(input, the_case, "encode", NULL);
    case_set(input, the_case, "as", NULL);
    case_set(input, the_case, "key", NULL);
    case_set(input, the_case, "edits", NULL);
    if (is_json)
        case_set_text(input, the_case, "encode", "broken");
    else if (has_auth)
        case_set_text(input, the_case, "as", "nobody");
    else if (needs_key)
        case_set_text(input, the_case, "key", "none");
    else
        case_set(input, the_case, "edits", edits);
}

const struct generator refusals_generators[] = {
    {"refusal", cases_refusal},
    {0},
};
