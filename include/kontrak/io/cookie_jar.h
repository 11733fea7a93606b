/* The cookies of one origin, kept by libcurl's cookie engine. */
#pragma once

#include "kontrak/model/exchange.h"

struct cookie_jar;

struct cookie {
    const char *name, *value, *path;
    bool is_http_only;
};

struct cookies {
    struct cookie *items;
    size_t count;
};

struct cookie_jar *cookie_jar_new(struct arena *arena);

/* Sets and deletes cookies as the response asks. */
void cookie_jar_take(struct cookie_jar *jar, const struct exchange *exchange);

/* Those that go to the URL's path, the longest path first; with a NULL URL, all that have not expired. */
struct cookies cookie_jar_select(struct arena *arena, const struct cookie_jar *jar, const char *url);
