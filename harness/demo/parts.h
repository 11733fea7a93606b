/* What the demo's files share. A request becomes a call, and passes through steps until one answers it. */
#pragma once

#include "faults.h"

#include <event2/http.h>
#include <jansson.h>
#include <string.h>
#include <sys/queue.h>

/* In seconds: how long the two race faults leave between a look-up and its insert. */
#define RACE_WINDOW 0.001

enum tenant { TENANT_MAIN, TENANT_OTHER, TENANT_COUNT };

enum demo_signal {
    SIGNAL_REPLAY,
    SIGNAL_DUPLICATE,
    SIGNAL_REJECTED,
    SIGNAL_RETRY,
    SIGNAL_TRANSITION,
    SIGNAL_COUNT
};

struct quota {
    double ends;
    unsigned asked; /* in this window, refused requests too */
};

struct demo {
    struct arena *arena;
    struct event_base *loop;
    struct evhttp *http;
    unsigned port, services_port;
    bool faults[FAULT_COUNT];
    struct event *timer;
    TAILQ_HEAD(call_queue, call) held; /* the soonest due first */
    struct quota quotas[TENANT_COUNT];
    struct event *payment_timer;
    LIST_HEAD(delivery_list, delivery) deliveries;
    LIST_HEAD(worker_list, worker) workers;
    struct evbuffer *log;
    unsigned long counters[SIGNAL_COUNT];
    /* Hash tables, as JSON objects. */
    json_t *keys, *tokens, *payments, *moving_payments, *payouts, *bookings, *ledger, *seen_events, *orders,
        *checkouts, *planned_failures;
};

struct response {
    int status;   /* 0 while the call is held */
    json_t *body; /* owned, or NULL */
    const char *location;
};

struct call;
typedef struct response call_step(struct call *call);

enum route_trait {
    ROUTE_PUBLIC = 1,  /* needs no token */
    ROUTE_KEYED = 2,   /* takes a JSON body and an idempotency key */
    ROUTE_LIMITED = 4, /* keyed, and counts against the tenant's quota */
};

struct route {
    enum evhttp_cmd_type method;
    unsigned traits;
    const char *pattern; /* a star stands for one segment, which becomes a parameter */
    call_step *handle;
};

/* What a provider says about an order, whichever scheme carried it. */
struct order_event {
    const char *id, *order, *state;
    const char *identity; /* the same in its duplicates */
    json_int_t version;
    bool final;
};

struct call {
    struct arena *arena;
    struct demo *demo;
    struct evhttp_request *request;
    const char *request_id, *path;
    const struct route *route;
    const char *parameters[2];
    enum tenant tenant;
    bool read_only;
    struct bytes body;
    json_t *json;                   /* set by demo_parse_body */
    const char *slot, *fingerprint; /* its place among the keys, and what it asks for */
    struct order_event event;
    const char *status_at_first; /* of the booking that it is about */
    bool loses_key;              /* by a fault, though it succeeds */
    TAILQ_ENTRY(call) queue;
    double due;
    call_step *resume;
};

static inline bool faulty(const struct call *call, enum fault fault)
{
    return call->demo->faults[fault];
}

/* NULL unless `object` has a string of that name. */
static inline const char *text_at(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static inline bool has_status(const json_t *resource, const char *status)
{
    return strcmp(text_at(resource, "status"), status) == 0;
}

/* A name may be any bytes. Takes over `value`. */
static inline void table_put(json_t *table, const char *name, json_t *value)
{
    json_object_set_new_nocheck(table, name, must_have(value));
}

/* call.c */
struct call *demo_call_new(struct demo *demo, struct evhttp_request *request);
const char *demo_header(const struct call *call, const char *name);
void demo_add_header(const struct call *call, const char *name, const char *value);
const char *demo_new_id(const struct call *call, const char *prefix);
/* False unless the body is a JSON object. */
bool demo_parse_body(struct call *call);
/* Compact JSON, written with jansson's `flags`. */
struct bytes demo_encode(struct arena *arena, const json_t *json, size_t flags);
bool demo_caller_left(const struct call *call);
/* Sends the response and frees the call, unless it is held. */
void demo_finish(struct call *call, struct response response);

/* problems.c */
enum problem {
    PROBLEM_MALFORMED,
    PROBLEM_KEY_MISSING,
    PROBLEM_KEY_TOO_LONG,
    PROBLEM_UNAUTHENTICATED,
    PROBLEM_BAD_SIGNATURE,
    PROBLEM_BAD_TIMESTAMP,
    PROBLEM_FORBIDDEN,
    PROBLEM_NOT_FOUND,
    PROBLEM_KEY_IN_FLIGHT,
    PROBLEM_WRONG_STATE,
    PROBLEM_STALE_VERSION,
    PROBLEM_KEY_REUSED,
    PROBLEM_INVALID,
    PROBLEM_LIMITED,
    PROBLEM_INTERNAL,
    PROBLEM_DEPENDENCY,
    PROBLEM_STOPPING,
};
struct response demo_refuse(const struct call *call, enum problem problem);
/* PROBLEM_INVALID, with a message that says why. */
struct response demo_invalid(const struct call *call, const char *message);

/* hold.c */
int demo_hold_start(struct demo *demo, struct error *err);
void demo_hold_stop(struct demo *demo);
/* Runs `resume` later, and serves other calls meanwhile. The step returns what this returns. */
struct response demo_hold(struct call *call, double seconds, call_step *resume);

/* router.c */
void demo_route(struct evhttp_request *request, void *demo);

/* auth.c */
/* Sets `tenant` and `read_only`. */
bool demo_authenticate(struct call *call);
/* The name under which a table holds the caller's resource. */
const char *demo_owned(const struct call *call, const char *id);
call_step demo_issue_token;

/* writes.c: runs a keyed route at most once for each key. */
call_step demo_write;
bool demo_is_repeat(struct call *call);

/* keys.c */
enum key_state { KEY_NEW, KEY_IN_FLIGHT, KEY_RESPONDED, KEY_MISMATCH };
/* Comes before the others. The body has been parsed. */
enum key_state demo_key_look_up(struct call *call, const char *key);
void demo_key_claim(const struct call *call);
void demo_key_release(const struct call *call);
void demo_key_store(const struct call *call, struct response response);
struct response demo_key_response(const struct call *call);

/* limiter.c */
bool demo_admit(const struct call *call);
call_step demo_throttle;

/* ledger.c: counts effects, for the contract's probes. */
void demo_book(const struct call *call, const char *kind, const char *reference);
call_step demo_read_ledger;

/* hooks.c */
call_step demo_restart, demo_fail_next;
/* True once for each time that a failure was planned. `reference` may be NULL. */
bool demo_must_fail(const struct call *call, const char *reference);

/* charges.c: what payments, payouts, refunds, quotes and checkouts have in common. */
struct charge_kind {
    const char *name, *id_prefix;
    bool has_own_field; /* the body has a third field, which the caller has checked */
};
/* Checks the body's reference and amount, books them, and answers 201 with a new resource. */
struct response demo_create_charge(const struct call *call, struct charge_kind kind);
call_step demo_create_refund, demo_create_quote;

/* payments.c */
call_step demo_create_payment, demo_read_payment, demo_update_payment, demo_cancel_payment,
    demo_delete_payment;
void demo_move_payments(evutil_socket_t unused, short events, void *context);
bool demo_has_payment(const struct call *call, const char *id);

/* payouts.c */
call_step demo_create_payout, demo_read_payout, demo_compensate_payout;

/* bookings.c */
call_step demo_create_booking, demo_read_booking, demo_update_booking, demo_delete_booking,
    demo_confirm_booking, demo_cancel_booking, demo_refund_booking;
/* For a genuine event, whose body has been parsed. */
struct response demo_take_booking_event(struct call *call, const char *state);

/* receiver.c and midtrans.c */
call_step demo_receive_webhook, demo_receive_midtrans;
/* An item of a webhook-signature header. */
const char *demo_sign(struct arena *arena, const char *id, const char *timestamp, struct bytes body);

/* orders.c */
/* Applies the call's `event`, unless it has been seen. */
call_step demo_take_event, demo_read_order;
void demo_remember_event(const struct call *call);
struct response demo_acknowledge(const char *outcome);

/* outbound.c */
enum { MAX_ATTEMPTS = 4, TOO_MANY_ATTEMPTS = 8 };
/* NULL unless `url` is under http://127.0.0.1:PORT. The caller frees it. */
struct evhttp_uri *demo_parse_loopback(const char *url);
bool demo_is_loopback(const char *url);
/* The wait after that many attempts: a random one, from half of the longest up. */
unsigned demo_wait_ms(unsigned attempts);
unsigned demo_longest_wait_ms(unsigned attempts);

/* One POST of JSON after another. Each step runs from the timer, because a connection must not be freed in
 * its own callback. */
struct poster {
    struct event *timer;
    struct evhttp_connection *connection;
};
/* To 127.0.0.1, on a new connection. If it is false, the request's callback will not run. */
bool demo_post(struct poster *poster, struct evhttp_request *request, unsigned port, const char *target,
               int timeout_seconds);
void demo_poster_resume_in(struct poster *poster, long milliseconds);
void demo_poster_close(struct poster *poster);

/* sender.c */
/* Sends an event about the payment as it is now, if it has a callback_url. */
void demo_announce(struct demo *demo, const json_t *payment);
/* Responds with the stored response once no event is on its way to the call's callback_url. */
call_step demo_await_delivery;
void demo_sender_stop(struct demo *demo);

/* signals.c */
/* Logs and counts it. `subject` is the key or the id that it is about. */
void demo_signal(struct demo *demo, enum demo_signal signal, const char *subject);
void demo_log_response(const struct call *call, int status);
call_step demo_read_log, demo_read_metrics;
