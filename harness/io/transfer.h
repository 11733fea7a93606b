/* One request as a libcurl handle. */
#pragma once

#include "kontrak/io/http.h"
#include "kontrak/io/task.h"

#include <curl/curl.h>
#include <event2/buffer.h>

enum { ORDINARY_HEADER_BYTES = 8 << 10 };

/* What is kept back until its race is released. */
enum hold { HOLD_NOTHING, HOLD_LAST_BYTE, HOLD_WHOLE };

/* For one transfer after another. libcurl's callbacks reach the current one through it. */
struct handle {
    CURL *curl;
    struct transfer *transfer;
    char *url; /* the last one, which the next request often has too */
    CURLU *parsed_url;
    struct evbuffer *body;
    char problem[CURL_ERROR_SIZE];
};

struct transfer {
    struct exchange *exchange;
    struct handle *handle;
    struct waiters *progress; /* woken when it is ready or done */
    bool needs_own_connection;
    enum hold hold;
    bool was_held;
    double corked_at;
    struct bio_st *wire;           /* of its TLS session, while the records are kept in memory */
    struct transfer *connects_for; /* it sends nothing, and leaves its connection to that one */
    bool has_connection;           /* in `socket`, from such a one */
    double resumes_at;             /* the second piece of its body */
    bool is_ready;                 /* all that may leave has been handed over */
    bool is_done;
    curl_socket_t socket;
    double stalled_before; /* tasks_stalled() when it began */

    double left_at; /* when all of the request was seen to have left */
    size_t body_offset, header_bytes, budget_taken;
    struct arena *scratch; /* for what only libcurl reads */
};

struct handle *transfer_handle_new(const struct http_settings *settings);
void transfer_handle_free(struct handle *handle);
void transfer_prepare(struct transfer *transfer);
bool transfer_has_left(const struct transfer *transfer);

/* hold.c: for one that has connected and written nothing. */
void transfer_hold_whole(struct transfer *transfer);
/* hold.c: lets what was held into a corked socket, and then out of that. */
void transfer_unhold(struct transfer *transfer);
void transfer_uncork(struct transfer *transfer);
void transfer_drop_hold(struct transfer *transfer);

/* Whether libcurl gave up on a line of the response's headers. */
bool is_line_too_long(CURLcode code);
/* Writes the outcome into the exchange. The caller still owns the handle. */
void transfer_finish(struct transfer *transfer, CURLcode code);
