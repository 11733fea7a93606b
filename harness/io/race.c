/* Releasing requests at one instant. */
#include "http_parts.h"

#include "kontrak/base/clock.h"

#include <math.h>
#include <unistd.h>

enum { LARGEST_HELD_WHOLE = 16 << 10 };

/* A server that takes one connection at a time would never let a whole race get ready. */
static const double LONGEST_WAIT_FOR_NEXT = 2;

static void await_ready(struct transfer *transfers, size_t count, double longest)
{
    double deadline = clock_monotonic() + longest;

    for (struct transfer *transfer = transfers; transfer < transfers + count; transfer++)
        while (!transfer->is_ready && !transfer->is_done)
            if (!task_wait(transfer->progress, fmin(LONGEST_WAIT_FOR_NEXT, deadline - clock_monotonic())))
                return;
}

/* libcurl writes as soon as it has connected, and a cork holds that for only 200 ms. So plain connections are
 * opened first, for requests that never leave, and then handed to the real ones. */
static void connect_ahead(struct http_client *client, struct transfer *transfers, size_t count,
                          struct arena *arena)
{
    struct transfer *scouts = ARENA_ARRAY(arena, struct transfer, count);

    for (size_t i = 0; i < count; i++) {
        const struct exchange *exchange = transfers[i].exchange;

        scouts[i] = (struct transfer){.progress = transfers[i].progress, .is_done = true};
        if (transfers[i].hold != HOLD_WHOLE || strncasecmp(exchange->url, "https:", strlen("https:")) == 0)
            continue;
        scouts[i] = (struct transfer){exchange_new(exchange->role), .progress = transfers[i].progress,
                                      .needs_own_connection = true, .connects_for = &transfers[i]};
        scouts[i].exchange->method = "GET";
        scouts[i].exchange->url = exchange->url;
        scouts[i].exchange->is_loopback = exchange->is_loopback;
        exchange_hold(scouts[i].exchange, arena);
        exchange_release(scouts[i].exchange);
        http_start(client, &scouts[i]);
    }
    await_ready(scouts, count, http_timeout(client) / 2);
    for (size_t i = 0; i < count; i++)
        if (!scouts[i].is_done)
            http_abandon(client, &scouts[i], "it did not connect in time");
}

/* What was held gathers in corked sockets, so that only one system call for each lies between them. */
static void release_all(struct http_client *client, struct transfer *transfers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        transfer_unhold(&transfers[i]);
    http_drive_now(client);
    for (size_t i = 0; i < count; i++)
        transfer_uncork(&transfers[i]);
}

void http_race(struct http_client *client, struct exchange *const *exchanges, size_t count)
{
    struct arena *arena = arena_new();
    struct transfer *transfers = ARENA_ARRAY(arena, struct transfer, count);
    struct waiters progress = {0};

    for (size_t i = 0; i < count; i++) {
        size_t length = exchanges[i]->request.body.length;
        bool is_whole = length == 0 || (exchanges[i]->is_held_whole && length <= LARGEST_HELD_WHOLE);

        transfers[i] = (struct transfer){exchanges[i], .progress = &progress, .needs_own_connection = true,
                                         .hold = is_whole ? HOLD_WHOLE : HOLD_LAST_BYTE};
    }
    connect_ahead(client, transfers, count, arena);
    for (size_t i = 0; i < count; i++)
        http_start(client, &transfers[i]);
    await_ready(transfers, count, http_timeout(client) / 2);
    /* Lets the server take in what it has so far, or it would meet the copies one by one. */
    task_sleep(0.02);
    release_all(client, transfers, count);
    http_await_all(client, transfers, count);
    arena_free(arena);
}
