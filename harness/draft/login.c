/* `auth.login`, for a document whose credential is a cookie that one of its own endpoints sets. */
#include "parts.h"

#include <string.h>

static const char login_words[] = "login signin session sessions authenticate auth";
static const char user_words[] = "username user login email emailaddress identifier userid name";

/* The first of the body's fields whose name the list has; or NULL. */
static const struct value *field_among(const struct facets *body, const char *names)
{
    const struct value *best = NULL;
    int best_rank = 0;

    FOR_ITEMS (name, facets_names(body, "properties")) {
        int rank = words_rank(names, words_folded(body->arena, name->text));

        if (rank >= 0 && (!best || rank < best_rank)) {
            best = name;
            best_rank = rank;
        }
    }
    return best;
}

/* NULL unless a name and a password are all that its body requires. */
static const struct value *login_step(struct draft *draft, const struct endpoint *endpoint)
{
    struct arena *arena = draft->arena;
    struct content content = content_of_request(&draft->api, endpoint);
    struct facets body = facets_of_schema(arena, content.schema);

    const struct value *user = field_among(&body, user_words),
                       *password = field_among(&body, "password passwd");

    if (!user || !password || content.is_multipart)
        return NULL;
    FOR_ITEMS (name, facets_names(&body, "required"))
        if (!value_equal(name, user) && !value_equal(name, password))
            return NULL;
    struct value *step = request_at(draft, endpoint, NULL, true), *fields = value_map(arena);

    value_add(arena, fields, user, draft_variable(draft, "API_USER", "the user name"));
    value_add(arena, fields, password, draft_variable(draft, "API_PASSWORD", "the password"));
    value_set(arena, step, content.is_form ? "form" : "json", fields);
    return step;
}

static bool endpoint_logs_in(struct arena *arena, const struct endpoint *endpoint)
{
    const char *last = strrchr(endpoint->shape, '/');

    return strcmp(endpoint->method, "POST") == 0 && last && !strchr(endpoint->shape, '{') &&
           words_have(login_words, words_folded(arena, last));
}

const struct value *login_auth(struct draft *draft)
{
    struct arena *arena = draft->arena;

    for (size_t i = 0; i < draft->api.endpoint_count; i++) {
        const struct endpoint *endpoint = &draft->api.endpoints[i];
        const struct value *step = endpoint_logs_in(arena, endpoint) ? login_step(draft, endpoint) : NULL;

        if (openapi_take_fault(&draft->api) || !step)
            continue;
        struct value *steps = value_list(arena);

        value_append(arena, steps, step);
        return value_pair(arena, "login", value_pair(arena, "steps", steps));
    }
    return NULL;
}
