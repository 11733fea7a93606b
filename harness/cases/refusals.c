/* Requests that must be refused. */
#include "generators.h"

static void add_caller(struct casting *casting, const char *title, const char *identity)
{
    struct value *the_case = case_add(casting, "%s", title);

    case_set_text(casting, the_case, "as", identity);
    case_set(casting, the_case, "altered", identity ? &value_false : &value_true);
}

void cases_bad_credentials(struct casting *casting)
{
    add_caller(casting, "no credentials", "nobody");
    add_caller(casting, "credentials altered in the middle", NULL);
    if (value_at(casting->contract, "identities.expired"))
        add_caller(casting, "expired credentials", "expired");
}

/* Just one, the first that the contract allows for. It is sent after the plain request, with the same key. */
void cases_refusal(struct casting *casting)
{
    bool is_json = value_at(casting->section, "request.json") != NULL;
    bool has_auth = value_get(casting->contract, "auth") != NULL;
    bool needs_key = value_is_true(value_at(casting->section, "idempotency.required"));

    if (value_get(casting->section, "idempotency"))
        cases_vary(casting);
    const struct value *edits = value_get(value_item(casting->cases, 0), "edits");

    casting->cases->count = 0;
    if (!is_json && !has_auth && !needs_key && !edits)
        return;
    struct value *the_case = case_add(casting, "a success and an error");

    case_set_text(casting, the_case, "encode", is_json ? "broken" : NULL);
    case_set_text(casting, the_case, "as", !is_json && has_auth ? "nobody" : NULL);
    case_set_text(casting, the_case, "key", !is_json && !has_auth && needs_key ? "none" : NULL);
    case_set(casting, the_case, "edits", !is_json && !has_auth && !needs_key ? edits : NULL);
}
