/* What an audited client's call must have. */
#include "generators.h"

#include <strings.h>

static void keyed_call(struct case_input *input)
{
    const struct value *key = value_get(input->section, "key");
    const char *method = value_text(value_at(input->section, "call.method"));

    if (value_is_text(key, "false"))
        cases_none(input, NULL, "client.key says that the call needs no key");
    else if (!key && value_is_text(value_at(input->contract, "idempotency.key"), "none"))
        cases_none(input, NULL, "idempotency.key says that the API takes no key");
    else if (method && strcasecmp(method, "GET") == 0)
        cases_none(input, NULL, "the call is a GET, which needs no key");
    else
        case_add(input, "the call");
}

const struct generator calls_generators[] = {{"keyed-call", keyed_call}, {0}};
