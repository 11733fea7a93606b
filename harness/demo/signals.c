/* The log and the counters. Both stay in memory, and are read over HTTP. */
#include "parts.h"

#include <event2/buffer.h>
#include <stdarg.h>
#include <stdlib.h>

enum { MAX_LOG = 2 * 1024 * 1024 };

static const struct {
    const char *word, *counter;
} signals[SIGNAL_COUNT] = {
    [SIGNAL_REPLAY] = {"key_replayed", "demo_key_replays_total"},
    [SIGNAL_DUPLICATE] = {"event_duplicate", "demo_duplicate_events_total"},
    [SIGNAL_REJECTED] = {"event_rejected", "demo_rejected_events_total"},
    [SIGNAL_RETRY] = {"webhook_retried", "demo_webhook_retries_total"},
    [SIGNAL_TRANSITION] = {"payment_moved", "demo_transitions_total"},
};

static PRINTF_LIKE(2, 3) void write_log(const struct demo *demo, const char *format, ...)
{
    va_list arguments;

    /* As if rotated: the oldest half goes. */
    if (evbuffer_get_length(demo->log) > MAX_LOG) {
        evbuffer_drain(demo->log, MAX_LOG / 2);
        free(evbuffer_readln(demo->log, NULL, EVBUFFER_EOL_LF));
    }
    va_start(arguments, format);
    evbuffer_add_vprintf(demo->log, format, arguments);
    va_end(arguments);
}

void demo_signal(struct demo *demo, enum demo_signal signal, const char *subject)
{
    if (!(demo->faults[FAULT_REPLAYS_UNLOGGED] && signal == SIGNAL_REPLAY))
        write_log(demo, "%s %s\n", signals[signal].word, subject);
    if (!(demo->faults[FAULT_RETRIES_UNCOUNTED] && signal == SIGNAL_RETRY))
        demo->counters[signal]++;
}

/* A read that succeeds is left out, or reading the log would fill it. */
void demo_log_response(const struct call *call, int status)
{
    bool refused = status >= 400, is_read = evhttp_request_get_command(call->request) == EVHTTP_REQ_GET;
    const char *credentials = demo_header(call, "Authorization");

    if (refused ? faulty(call, FAULT_ERRORS_UNLOGGED) : is_read)
        return;
    write_log(call->demo, "answered %d %s %s\n", status, call->path, call->request_id);
    if (credentials && faulty(call, FAULT_TOKEN_LOGGED))
        write_log(call->demo, "debug Authorization: %s\n", credentials);
}

struct response demo_read_log(struct call *call)
{
    struct evbuffer *log = call->demo->log;

    demo_add_header(call, "Content-Type", "text/plain");
    if (evbuffer_get_length(log) > 0)
        evbuffer_add(evhttp_request_get_output_buffer(call->request), evbuffer_pullup(log, -1),
                     evbuffer_get_length(log));
    return (struct response){.status = 200};
}

struct response demo_read_metrics(struct call *call)
{
    demo_add_header(call, "Content-Type", "text/plain; version=0.0.4");
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        evbuffer_add_printf(evhttp_request_get_output_buffer(call->request), "# TYPE %s counter\n%s %lu\n",
                            signals[i].counter, signals[i].counter, call->demo->counters[i]);
    return (struct response){.status = 200};
}
