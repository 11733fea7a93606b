/* The HTTP client. A request goes out once, as it is; what came of it is left in its exchange. */
#pragma once

#include "kontrak/model/exchange.h"

enum { HTTP_MAX_BODY_BYTES = 8 << 20, HTTP_MAX_HEADER_BYTES = 256 << 10, HTTP_MAX_HEADERS = 1000 };

struct http_settings {
    const char *ca, *cert, *key; /* files, or NULL */
    bool insecure;
    double timeout;
};

struct http_client;

/* It lives as long as the arena, which must be freed inside a task. */
struct http_client *http_client_new(struct arena *arena, const struct http_settings *settings);

/* Closes the idle connections, as after a restart of the target. */
void http_forget_connections(struct http_client *client);

void http_send(struct http_client *client, struct exchange *exchange);

/* Opens a connection for each, holds back each request or its last byte, and releases them at once. */
void http_race(struct http_client *client, struct exchange *const *exchanges, size_t count);
