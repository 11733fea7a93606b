/* A checkout is stored before its first call, and notes each step that has worked, so that a retry resumes
 * it. */
#include "checkout.h"

#include <event2/bufferevent.h>
#include <event2/event.h>

/* How long a claim lasts unless its worker renews it. */
static const struct timeval lease = {0, 30000};

/* One request's work on a checkout. It holds the request's key. */
struct worker {
    struct arena *arena;
    struct demo *demo;
    struct call *call; /* NULL once it has crashed */
    const char *slot;
    json_t *checkout; /* {resource, steps_done} */
    struct service_call *downstream;
    struct event *lease_timer;
    LIST_ENTRY(worker) others;
};

enum { STEP_CHARGE, STEP_MAIL, STEP_COUNT };

static void discard(struct worker *worker)
{
    LIST_REMOVE(worker, others);
    demo_service_cancel(worker->downstream);
    event_free(worker->lease_timer);
    json_decref(worker->checkout);
    arena_free(worker->arena);
}

static void succeed(struct worker *worker)
{
    struct call *call = worker->call;
    struct response response = {.status = 201,
                                .body = json_incref(json_object_get(worker->checkout, "resource"))};

    json_object_del(worker->demo->checkouts, worker->slot);
    if (faulty(call, FAULT_CHECKOUT_ABANDONED) && demo_caller_left(call))
        demo_key_release(call);
    else
        demo_key_store(call, response);
    discard(worker);
    demo_finish(call, response);
}

static json_int_t steps_done(const struct worker *worker)
{
    return json_integer_value(json_object_get(worker->checkout, "steps_done"));
}

static service_done after_step;

static void take_step(struct worker *worker)
{
    const json_t *resource = json_object_get(worker->checkout, "resource");
    const char *reference = text_at(resource, "reference");
    json_t *body;

    if (steps_done(worker) >= STEP_COUNT) {
        succeed(worker);
        return;
    }
    if (steps_done(worker) == STEP_CHARGE) {
        body = json_pack("{s:s, s:O}", "reference", reference, "amount", json_object_get(resource, "amount"));
        worker->downstream = demo_service_call(worker->demo, "/v1/charges", text_at(resource, "id"),
                                               must_have(body), after_step, worker);
    } else {
        body = json_pack("{s:s, s:s+}", "to", "buyer@example.invalid", "subject", "Your receipt for ",
                         reference);
        worker->downstream =
            demo_service_call(worker->demo, "/mail/send", NULL, must_have(body), after_step, worker);
    }
    json_decref(body);
}

static void after_step(void *context, bool has_worked)
{
    struct worker *worker = context;
    struct call *call = worker->call;

    worker->downstream = NULL;
    if (has_worked || faulty(call, FAULT_FAILED_CALL_IGNORED)) {
        table_put(worker->checkout, "steps_done", json_integer(steps_done(worker) + 1));
        take_step(worker);
        return;
    }
    demo_key_release(call);
    discard(worker);
    demo_finish(call, demo_refuse(call, PROBLEM_DEPENDENCY));
}

static void end_lease(evutil_socket_t unused, short events, void *context)
{
    struct worker *worker = context;

    (void)unused, (void)events;
    json_object_del(worker->demo->keys, worker->slot);
    if (worker->call)
        json_object_del(worker->demo->checkouts, worker->slot);
    else
        discard(worker);
}

struct response demo_create_checkout(struct call *call)
{
    struct demo *demo = call->demo;

    if (!json_object_get(demo->checkouts, call->slot)) {
        struct response made = demo_create_charge(call, (struct charge_kind){"checkouts", "chk", false});

        if (made.status != 201)
            return made;
        table_put(demo->checkouts, call->slot,
                  json_pack("{s:o, s:i}", "resource", made.body, "steps_done", 0));
    }

    struct arena *arena = arena_new();
    struct worker *worker = ARENA_NEW(arena, struct worker);

    *worker = (struct worker){arena, demo, call, arena_strdup(arena, call->slot),
                              .checkout = json_incref(json_object_get(demo->checkouts, call->slot))};
    worker->lease_timer = must_have(evtimer_new(demo->loop, end_lease, worker));
    if (faulty(call, FAULT_CLAIM_RUNS_OUT))
        evtimer_add(worker->lease_timer, &lease);
    LIST_INSERT_HEAD(&demo->workers, worker, others);
    take_step(worker);
    return (struct response){0};
}

/* Its connections close, and it tells nobody anything. */
static void kill_worker(struct worker *worker)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(worker->call->request);

    demo_service_cancel(worker->downstream);
    worker->downstream = NULL;
    if (connection)
        shutdown(bufferevent_getfd(evhttp_connection_get_bufferevent(connection)), SHUT_RDWR);
    demo_finish(worker->call, demo_refuse(worker->call, PROBLEM_STOPPING));
    worker->call = NULL;
}

/* The process lives on, and loses the checkouts that it was working on. */
struct response demo_crash(struct call *call)
{
    struct worker *worker;

    LIST_FOREACH (worker, &call->demo->workers, others) {
        if (!worker->call)
            continue;
        kill_worker(worker);
        if (!faulty(call, FAULT_CLAIM_OUTLIVES_CRASH))
            evtimer_add(worker->lease_timer, &lease);
    }
    return (struct response){.status = 204};
}

void demo_checkouts_stop(struct demo *demo)
{
    for (struct worker *worker = LIST_FIRST(&demo->workers), *next; worker; worker = next) {
        next = LIST_NEXT(worker, others);
        if (worker->call)
            kill_worker(worker);
        discard(worker);
    }
}
