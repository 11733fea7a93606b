#include "callers.h"

#include "kontrak/io/descriptors.h"
#include "kontrak/io/task.h"
#include "kontrak/model/memory_budget.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* Chunks have framing, which evhttp does not count. */
enum { MAX_RECEIVED_BYTES = 2 * LISTENER_MAX_BODY_BYTES, TIDY_MICROSECONDS = 100000 };

static const char too_large[] = "a request was over 1 MiB";
static const char unreadable[] =
    "a request had headers over 64 KiB, or something that kontrak cannot read, such as a chunk extension";

struct caller {
    struct callers *all;
    struct bufferevent *connection; /* referenced, so that it can be asked whether evhttp is done with it */
    size_t received;
    bool is_http, is_unwanted;
    bool was_delivered; /* its request got to the listener */
    bool was_refused;   /* evhttp responded by itself */
    LIST_ENTRY(caller) others;
};

struct callers {
    SSL_CTX *tls;
    struct listener_trouble *trouble;
    struct evconnlistener *acceptor;
    struct event *tidying;
    bool is_paused;
    size_t count;
    LIST_HEAD(, caller) list;
    LIST_ENTRY(callers) others;
};

/* An acceptor's callback gets only evhttp's own context. */
static LIST_HEAD(, callers) listeners;

static bool is_open(const struct caller *caller)
{
    bufferevent_event_cb on_event;

    bufferevent_getcb(caller->connection, NULL, NULL, &on_event, NULL);
    return on_event != NULL;
}

static void note(struct callers *callers, const char *cause)
{
    callers->trouble->turned_away++;
    callers->trouble->cause = cause;
}

static void turn_away(struct caller *caller, const char *cause)
{
    caller->is_unwanted = true;
    note(caller->all, cause);
    event_active(caller->all->tidying, EV_TIMEOUT, 0);
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *argument)
{
    struct caller *caller = argument;

    if (!caller->is_http && change->n_added > 0 && caller->received <= LISTENER_MAX_HEADER_BYTES)
        caller->is_http = evbuffer_search(input, " HTTP/1.", strlen(" HTTP/1."), NULL).pos >= 0;
    caller->received += change->n_added;
    memory_budget_take(change->n_added);
    if (change->n_added == 0 || caller->is_unwanted || !is_open(caller))
        return;
    if (caller->received > MAX_RECEIVED_BYTES)
        turn_away(caller, too_large);
    else if (!memory_budget_allows(caller->received))
        turn_away(caller, memory_budget_is_spent);
}

static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *argument)
{
    struct caller *caller = argument;

    (void)output, (void)change;
    if (caller->was_delivered)
        return;
    caller->was_refused = true;
    event_active(caller->all->tidying, EV_TIMEOUT, 0);
}

/* evhttp does not say why it refused, so whatever may have been a request counts against kontrak. */
static void note_refusal(const struct caller *caller)
{
    if (caller->is_http || caller->received > LISTENER_MAX_HEADER_BYTES)
        note(caller->all, unreadable);
    else
        caller->all->trouble->garbled++;
}

static void forget(struct caller *caller)
{
    if (caller->was_refused && !caller->was_delivered && !caller->is_unwanted)
        note_refusal(caller);
    evbuffer_remove_cb(bufferevent_get_input(caller->connection), on_input, caller);
    evbuffer_remove_cb(bufferevent_get_output(caller->connection), on_output, caller);
    bufferevent_decref(caller->connection);
    memory_budget_give_back(caller->received);
    caller->all->count--;
    LIST_REMOVE(caller, others);
    free(caller);
}

static void forget_closed(struct callers *callers)
{
    for (struct caller *caller = LIST_FIRST(&callers->list), *next; caller; caller = next) {
        next = LIST_NEXT(caller, others);
        if (!is_open(caller))
            forget(caller);
    }
}

static void tidy_later(const struct callers *callers)
{
    if (!evtimer_pending(callers->tidying, NULL))
        event_add(callers->tidying, &(struct timeval){0, TIDY_MICROSECONDS});
}

static void tidy(evutil_socket_t unused, short events, void *argument)
{
    struct callers *callers = argument;
    const struct caller *caller;

    (void)unused, (void)events;
    LIST_FOREACH (caller, &callers->list, others)
        if (caller->is_unwanted && is_open(caller))
            bufferevent_trigger_event(caller->connection, BEV_EVENT_READING | BEV_EVENT_ERROR, 0);
    forget_closed(callers);
    if (callers->is_paused)
        evconnlistener_enable(callers->acceptor);
    callers->is_paused = false;
    if (callers->count > 0)
        tidy_later(callers);
}

struct bufferevent *callers_admit(struct event_base *loop, void *argument)
{
    struct callers *callers = argument;
    struct caller *caller = must_have(calloc(1, sizeof *caller));

    forget_closed(callers);
    caller->all = callers;
    caller->connection = must_have(
        callers->tls ? bufferevent_openssl_socket_new(loop, -1, must_have(SSL_new(callers->tls)),
                                                      BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)
                     : bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE));
    /* The socket closes with the last reference, so its events never outlive it. */
    bufferevent_incref(caller->connection);
    evbuffer_add_cb(bufferevent_get_input(caller->connection), on_input, caller);
    evbuffer_add_cb(bufferevent_get_output(caller->connection), on_output, caller);
    LIST_INSERT_HEAD(&callers->list, caller, others);
    tidy_later(callers);
    if (++callers->count > LISTENER_MAX_CONNECTIONS)
        turn_away(caller, "more than 512 connections were open at once");
    return caller->connection;
}

static void on_accept_failed(struct evconnlistener *acceptor, void *server)
{
    struct callers *callers;

    (void)server;
    LIST_FOREACH (callers, &listeners, others) {
        if (callers->acceptor != acceptor)
            continue;
        note(callers,
             descriptors_ran_out(errno) ? descriptors_are_too_few : "a connection could not be accepted");
        evconnlistener_disable(acceptor);
        callers->is_paused = true;
        tidy_later(callers);
    }
}

void callers_guard(struct callers *callers, struct evconnlistener *acceptor)
{
    callers->acceptor = acceptor;
    evconnlistener_set_error_cb(acceptor, on_accept_failed);
}

void callers_stop_guarding(struct callers *callers)
{
    callers->acceptor = NULL;
    callers->is_paused = false;
}

bool callers_deliver(struct callers *callers, const struct bufferevent *connection, size_t body_length)
{
    struct caller *caller;

    LIST_FOREACH (caller, &callers->list, others)
        if (caller->connection == connection)
            caller->was_delivered = true;
    if (body_length <= LISTENER_MAX_BODY_BYTES)
        return true;
    note(callers, too_large);
    return false;
}

static void release(void *argument)
{
    struct callers *callers = argument;

    forget_closed(callers);
    event_free(callers->tidying);
    LIST_REMOVE(callers, others);
}

struct callers *callers_new(struct arena *arena, SSL_CTX *tls, struct listener_trouble *trouble)
{
    struct callers *callers = ARENA_NEW(arena, struct callers);

    *callers = (struct callers){tls, trouble, .tidying = must_have(evtimer_new(task_loop(), tidy, callers))};
    LIST_INSERT_HEAD(&listeners, callers, others);
    arena_defer(arena, release, callers);
    return callers;
}
