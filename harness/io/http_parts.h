/* What a race needs of the HTTP client. */
#pragma once

#include "transfer.h"

#include <string.h>

void http_start(struct http_client *client, struct transfer *transfer);
void http_await_all(struct http_client *client, struct transfer *transfers, size_t count);
void http_abandon(struct http_client *client, struct transfer *transfer, const char *why);
/* Lets libcurl do at once what it has to do. */
void http_drive_now(struct http_client *client);
double http_timeout(const struct http_client *client);
