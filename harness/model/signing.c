#include "kontrak/model/signing.h"

#include "kontrak/sign/sigv4.h"

#include <ctype.h>
#include <string.h>

struct value *exchange_headers_to_sign(const struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    struct value *headers = value_map(arena);

    for (size_t i = 0; i < exchange->request.header_count; i++) {
        char *name = arena_strdup(arena, exchange->request.headers[i].name);

        for (char *at = name; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        value_set(arena, headers, name, value_string(arena, exchange->request.headers[i].value));
    }
    return headers;
}

void exchange_sign_for_aws(struct exchange *exchange, const struct value *section, double unix_time)
{
    static const char *const added[] = {"Host", "X-Amz-Date", "X-Amz-Content-Sha256", "Authorization"};
    struct arena *arena = exchange->arena;
    struct sigv4_request request = {exchange->method, exchange->url, exchange_headers_to_sign(exchange),
                                    exchange->request.body};
    struct sigv4_key key = {
        value_text(value_get(section, "access_key")), value_text(value_get(section, "secret_key")),
        value_text(value_get(section, "region")), value_text(value_get(section, "service"))};

    sigv4_sign(&request, arena, &key, unix_time);
    exchange->url = request.url;
    FOR_MEMBERS (header, request.headers)
        for (size_t i = 0; i < COUNT_OF(added); i++)
            if (strcasecmp(header->key->text, added[i]) == 0)
                message_set_header(arena, &exchange->request, added[i], header->value->text);
}
