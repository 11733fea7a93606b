/* The signs of a known dialect, and the headers that identify a response. */
#include "signing.h"

#include "kontrak/draft/names.h"

#include <string.h>

static const struct {
    const char *preset, *domains;
    const char *headers;   /* folded; of a request or a response */
    const char *fields[2]; /* that an error has together */
} dialects[] = {
    {"paypal", "paypal.com", "paypalrequestid", {0}},
    {"adyen", "adyen.com adyenpayments.com", "pspreference", {"pspreference", "errorcode"}},
    {"stripe", "stripe.com", "stripeaccount stripeversion", {0}},
    {"square", "squareup.com squareupsandbox.com", "squareversion", {0}},
    {"open-banking", "", "xfapiinteractionid", {0}},
};

/* The header, as the document spells it, if one of these responses has it. */
static const char *response_header(struct draft *draft, const struct endpoint *endpoint,
                                   const char *folded_names)
{
    struct nodes successes = endpoint_responses(&draft->api, endpoint, "2");

    for (size_t i = 0; i < successes.count; i++)
        FOR_MEMBERS (header, value_get(successes.items[i].value, "headers"))
            if (words_have(folded_names, words_folded(draft->arena, header->key->text)) &&
                text_is_header_name(header->key->text))
                return header->key->text;
    return NULL;
}

static bool takes_header(struct draft *draft, const struct endpoint *endpoint, const char *folded_names)
{
    struct nodes parameters = endpoint_parameters(&draft->api, endpoint);

    for (size_t i = 0; i < parameters.count; i++)
        if (words_have(folded_names, words_folded(draft->arena, node_text(parameters.items[i], "name"))))
            return true;
    return false;
}

static bool has_error_with(struct draft *draft, const struct endpoint *endpoint, const char *const fields[2])
{
    struct nodes errors = endpoint_responses(&draft->api, endpoint, "4d");

    for (size_t i = 0; fields[0] && i < errors.count; i++) {
        struct field error = field_of_response(&draft->api, errors.items[i]);

        if (field_at(error, fields[0]).path && field_at(error, fields[1]).path)
            return true;
    }
    return false;
}

static const char *preset_of_operation(struct draft *draft, const struct operation *operation)
{
    const struct endpoint *endpoint = operation->endpoint;
    const char *key = words_folded(draft->arena, value_text(value_get(operation->key.location, "header")));

    if (signing_of(&draft->api, endpoint) == SIGNING_SNAP_BI)
        return "snap-bi";
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        /* Other banking standards have the same interaction id, and keys and errors of their own. */
        if (strcmp(dialects[i].preset, "open-banking") == 0 && strcmp(key, "xidempotencykey") != 0)
            continue;
        if (server_is_under(&draft->api, endpoint, dialects[i].domains) ||
            takes_header(draft, endpoint, dialects[i].headers) ||
            response_header(draft, endpoint, dialects[i].headers) ||
            has_error_with(draft, endpoint, dialects[i].fields))
            return dialects[i].preset;
    }
    return text_mentions(operation->key.description, "ietf-httpapi-idempotency") ? "ietf" : NULL;
}

const char *preset_of(struct draft *draft)
{
    const char *preset = NULL;

    for (size_t i = 0; !preset && i < draft->operation_count; i++)
        preset = preset_of_operation(draft, &draft->operations[i]);
    return preset;
}

/* An id that the request must bring comes back the same in each duplicate, so it names no one response. */
static bool write_id_header(struct draft *draft, const char *key, const char *folded_names)
{
    const struct operation *first = &draft->operations[0];
    const char *header = response_header(draft, first->endpoint, folded_names);

    if (!header || value_get(value_get(first->request, "headers"), header) ||
        value_is_text(value_get(first->key.location, "header"), header))
        return false;
    yaml_writer_entry(&draft->writer, key,
                      value_pair(draft->arena, "header", value_string(draft->arena, header)));
    return true;
}

void write_ids(struct draft *draft)
{
    if (!write_id_header(draft, "request_id", NAMES_OF_REQUEST_IDS) &&
        !value_get(draft->preset_keys, "request_id"))
        write_request_id_stub(&draft->writer);
    write_id_header(draft, "trace_id", NAMES_OF_TRACE_IDS);
}
