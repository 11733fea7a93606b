#include "http_parts.h"

#include "kontrak/base/clock.h"

#include <math.h>
#include <string.h>

enum { MAX_IDLE_CONNECTIONS = 128 };

struct http_client {
    struct arena *arena;
    struct http_settings settings;
    CURLM *multi;
    struct event *timer;
    struct handle **spare_handles;
    size_t spare_count, handle_count;
    bool distrusts_reuse;
};

static void finish(struct http_client *client, struct transfer *transfer, CURLcode code)
{
    curl_multi_remove_handle(client->multi, transfer->handle->curl);
    transfer_finish(transfer, code);
    client->distrusts_reuse |= transfer->exchange->lost_to_reuse;
    /* A handle keeps its last URL, and the headers of its last response. */
    if (transfer->header_bytes + strlen(transfer->handle->url) > ORDINARY_HEADER_BYTES ||
        is_line_too_long(code)) {
        transfer_handle_free(transfer->handle);
        transfer->handle = transfer_handle_new(&client->settings);
    }
    client->spare_handles[client->spare_count++] = transfer->handle;
    task_wake_all(transfer->progress);
}

static void drive(struct http_client *client, curl_socket_t socket, int events)
{
    int count;

    curl_multi_socket_action(client->multi, socket, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(client->multi, &count));) {
        void *handle;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &handle);
        finish(client, ((struct handle *)handle)->transfer, message->data.result);
    }
}

static void on_event(evutil_socket_t socket, short events, void *client)
{
    drive(client, events & EV_TIMEOUT ? CURL_SOCKET_TIMEOUT : socket,
          (events & EV_READ ? CURL_CSELECT_IN : 0) | (events & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static int on_socket_wanted(CURL *handle, curl_socket_t socket, int what, void *argument, void *watching)
{
    struct http_client *client = argument;
    struct event *event = NULL;

    (void)handle;
    if (watching)
        event_free(watching);
    if (what != CURL_POLL_REMOVE) {
        int events = (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0);

        event = must_have(event_new(task_loop(), socket, (short)(events | EV_PERSIST), on_event, client));
        event_add(event, NULL);
    }
    curl_multi_assign(client->multi, socket, event);
    return 0;
}

static int on_timer_wanted(CURLM *multi, long milliseconds, void *argument)
{
    struct http_client *client = argument;

    (void)multi;
    if (milliseconds < 0)
        return event_del(client->timer);
    if (milliseconds > 0)
        return event_add(client->timer, &(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000});
    /* In this turn of the loop, which saves a new request a round through the kernel. */
    event_active(client->timer, EV_TIMEOUT, 0);
    return 0;
}

static void open_multi(struct http_client *client)
{
    client->multi = must_have(curl_multi_init());
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, on_socket_wanted);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, on_timer_wanted);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)MAX_IDLE_CONNECTIONS);
}

static void release(void *argument)
{
    struct http_client *client = argument;

    for (size_t i = 0; i < client->spare_count; i++)
        transfer_handle_free(client->spare_handles[i]);
    curl_multi_cleanup(client->multi);
    event_free(client->timer);
}

struct http_client *http_client_new(struct arena *arena, const struct http_settings *settings)
{
    struct http_client *client = ARENA_NEW(arena, struct http_client);

    client->arena = arena;
    client->settings = *settings;
    client->timer = must_have(evtimer_new(task_loop(), on_event, client));
    open_multi(client);
    arena_defer(arena, release, client);
    return client;
}

void http_forget_connections(struct http_client *client)
{
    if (client->spare_count < client->handle_count) {
        client->distrusts_reuse = true;
        return;
    }
    curl_multi_cleanup(client->multi);
    open_multi(client);
}

void http_start(struct http_client *client, struct transfer *transfer)
{
    if (client->spare_count > 0) {
        transfer->handle = client->spare_handles[--client->spare_count];
    } else {
        transfer->handle = transfer_handle_new(&client->settings);
        ARENA_PUSH(client->arena, client->spare_handles, client->handle_count, NULL);
    }
    transfer->needs_own_connection |= client->distrusts_reuse || transfer->exchange->hangs_up ||
                                      transfer->exchange->needs_own_connection ||
                                      transfer->exchange->split_at > 0;
    transfer->exchange->started = clock_monotonic();
    transfer->stalled_before = tasks_stalled();
    transfer_prepare(transfer);
    curl_multi_add_handle(client->multi, transfer->handle->curl);
}

void http_abandon(struct http_client *client, struct transfer *transfer, const char *why)
{
    transfer->exchange->failure = why;
    finish(client, transfer, CURLE_ABORTED_BY_CALLBACK);
}

/* Time in which kontrak was too busy to read is not the target's. libcurl's own limit would count it. */
static double time_left(const struct http_client *client, const struct transfer *transfer, double now)
{
    const struct tether *tether = transfer->exchange->tether;
    double patience = tether ? tether->patience : 0;

    return transfer->exchange->started + client->settings.timeout + patience + tasks_stalled() -
           transfer->stalled_before - now;
}

static const char *how_far(const struct transfer *transfer)
{
    if (transfer->header_bytes > 0)
        return "with the response unfinished";
    return transfer->exchange->sent > 0 ? "with no status line" : "while connecting";
}

static void time_out(struct http_client *client, struct transfer *transfer)
{
    struct arena *arena = transfer->exchange->arena;

    transfer->exchange->has_timed_out = true;
    http_abandon(client, transfer,
                 arena_printf(arena, "it timed out after %s (limits.timeout), %s",
                              duration_text(arena, client->settings.timeout), how_far(transfer)));
}

/* Returns how soon it has to be asked again. */
static double hang_up_if_due(struct http_client *client, struct transfer *transfer)
{
    if (transfer->is_done || !transfer->exchange->hangs_up || !transfer->is_ready)
        return INFINITY;
    if (!transfer_has_left(transfer))
        return 0.001;
    if (transfer->left_at == 0)
        transfer->left_at = clock_monotonic();

    double due_in = transfer->left_at + transfer->exchange->hang_up_after - clock_monotonic();

    if (transfer->exchange->tether)
        due_in = transfer->exchange->tether->hangs_up ? 0 : 0.005;
    if (due_in > 0)
        return due_in;
    http_abandon(client, transfer, "kontrak hung up on purpose");
    return 0;
}

/* The same for the second piece of a body. */
static double resume_if_due(struct transfer *transfer)
{
    if (transfer->is_done || transfer->resumes_at <= 0)
        return INFINITY;
    double due_in = transfer->resumes_at - clock_monotonic();

    if (due_in > 0)
        return due_in;
    transfer->resumes_at = -1;
    curl_easy_pause(transfer->handle->curl, CURLPAUSE_CONT);
    return INFINITY;
}

/* After an interrupt a response gets a moment more. An operation's gets longer, since it names the resource
 * to clean up, but not so long that a CI system would kill the run first. */
void http_await_all(struct http_client *client, struct transfer *transfers, size_t count)
{
    const double grace = transfers->exchange->role == ROLE_REQUEST ? 5 : 1;
    double give_up = INFINITY;
    bool has_hang_ups = false;

    for (size_t i = 0; i < count; i++)
        has_hang_ups |= transfers[i].exchange->hangs_up;
    for (struct transfer *transfer = transfers; transfer < transfers + count; transfer++) {
        while (!transfer->is_done) {
            double now = clock_monotonic(), left = time_left(client, transfer, now);

            if (now >= give_up)
                break;
            if (left <= 0) {
                time_out(client, transfer);
                break;
            }
            for (size_t i = 0; i < count && has_hang_ups; i++)
                left = fmin(left, hang_up_if_due(client, &transfers[i]));
            left = fmin(left, resume_if_due(transfer));
            if (transfer->is_done)
                break;
            if (task_is_interrupted())
                give_up = fmin(give_up, now + grace);
            bool was_shielded = task_shield(true);

            task_shield(was_shielded || isfinite(give_up));
            task_wait(transfer->progress, fmin(left, give_up - now));
            task_shield(was_shielded);
        }
        if (!transfer->is_done)
            http_abandon(client, transfer, "the run was interrupted");
    }
}

void http_send(struct http_client *client, struct exchange *exchange)
{
    struct waiters progress = {0};
    struct transfer transfer = {.exchange = exchange, .progress = &progress};

    http_start(client, &transfer);
    http_await_all(client, &transfer, 1);
}

void http_drive_now(struct http_client *client)
{
    drive(client, CURL_SOCKET_TIMEOUT, 0);
}

double http_timeout(const struct http_client *client)
{
    return client->settings.timeout;
}
