#include "kontrak/mock/route.h"

#include "kontrak/base/encoding.h"
#include "kontrak/client/request.h"
#include "kontrak/data/json.h"

#include <string.h>

bool route_matches(const struct value *route, struct exchange *arrival, const char *path,
                   const struct scope *scope)
{
    const struct value *method = value_get(route, "method"), *pattern = value_get(route, "path");
    struct error ignored = {0};
    const char *wanted;

    if (method && strcasecmp(method->text, arrival->method) != 0)
        return false;
    if (!pattern)
        return true;
    struct arena *arena = arena_new();
    bool matches = request_address(&wanted, arena, pattern, scope, &ignored) == 0;

    if (matches) {
        struct bytes asked = {path, strchr(wanted, '?') ? strlen(path) : strcspn(path, "?")};

        matches = bytes_equal(percent_decode(arena, asked), percent_decode(arena, bytes_of(wanted)));
    }
    arena_free(arena);
    return matches;
}

const char *route_below(const char *path, const char *prefix)
{
    return strncmp(path, prefix, strlen(prefix)) == 0 ? path + strlen(prefix) : NULL;
}

void arrival_respond_json(struct exchange *arrival, int status, const struct value *body)
{
    arrival->status = status;
    if (!body)
        return;
    arrival->response.body = bytes_of(json_text(arrival->arena, body));
    message_set_header(arrival->arena, &arrival->response, "Content-Type", "application/json");
}

bool route_respond(const struct value *route, struct exchange *arrival, const struct scope *scope)
{
    struct error ignored = {0};

    if (template_fill(&route, arrival->arena, route, scope, &ignored) < 0)
        return false;
    const struct value *status = value_get(route, "status"), *headers = value_get(route, "headers");

    arrival_respond_json(arrival, status ? (int)value_size(status) : 200, value_get(route, "json"));
    FOR_MEMBERS (header, headers)
        message_set_header(arrival->arena, &arrival->response, header->key->text, value_text(header->value));
    return true;
}
