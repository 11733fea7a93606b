/* One request as a libcurl handle. */
#pragma once

#include "kontrak/io/http.h"
#include "kontrak/io/task.h"

#include <curl/curl.h>
#include <event2/buffer.h>

enum { ORDINARY_HEADER_BYTES = 8 << 10 };

struct transfer {
    struct exchange *exchange;
    CURL *handle;
    struct waiters *progress; /* woken when it is ready or done */
    bool needs_own_connection;
    bool is_held;  /* in a race that has not been released */
    bool is_ready; /* all that may leave has been handed over */
    bool is_done;
    curl_socket_t socket;
    double stalled_before; /* tasks_stalled() when it began */

    double left_at; /* when all of the request was seen to have left */
    size_t body_offset, header_bytes, budget_taken;
    struct curl_slist *headers;
    struct evbuffer *body;
    char problem[CURL_ERROR_SIZE];
};

/* For one transfer after another. */
CURL *transfer_handle_new(const struct http_settings *settings);
void transfer_prepare(struct transfer *transfer);
bool transfer_has_left(const struct transfer *transfer);
/* While corked, the kernel keeps what is written to the socket, for up to 200 ms. */
void transfer_cork(const struct transfer *transfer, bool corked);
/* Writes the outcome into the exchange. The caller still owns the handle. */
void transfer_finish(struct transfer *transfer, CURLcode code);
