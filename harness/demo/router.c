/* The routes, and what stands before each. */
#include "checkout.h"

#include "kontrak/base/embedded.h"
#include "kontrak/base/encoding.h"

#include <event2/buffer.h>
#include <string.h>

static struct response describe(struct call *call)
{
    const struct embedded_file *file = embedded_find("harness/demo/openapi.json");

    evbuffer_add(evhttp_request_get_output_buffer(call->request), file->text, file->length);
    return (struct response){.status = 200};
}

static const struct route routes[] = {
    {EVHTTP_REQ_GET, ROUTE_PUBLIC, "/openapi.json", describe},
    {EVHTTP_REQ_POST, ROUTE_PUBLIC, "/oauth/token", demo_issue_token},
    {EVHTTP_REQ_POST, ROUTE_KEYED, "/v1/payments", demo_create_payment},
    {EVHTTP_REQ_GET, 0, "/v1/payments/*", demo_read_payment},
    {EVHTTP_REQ_PATCH, ROUTE_KEYED, "/v1/payments/*", demo_update_payment},
    {EVHTTP_REQ_DELETE, 0, "/v1/payments/*", demo_delete_payment},
    {EVHTTP_REQ_POST, ROUTE_KEYED, "/v1/payments/*/cancel", demo_cancel_payment},
    {EVHTTP_REQ_POST, ROUTE_KEYED, "/v1/payouts", demo_create_payout},
    {EVHTTP_REQ_GET, 0, "/v1/payouts/*", demo_read_payout},
    {EVHTTP_REQ_POST, ROUTE_KEYED, "/v1/payouts/*/compensate", demo_compensate_payout},
    {EVHTTP_REQ_POST, ROUTE_KEYED, "/v1/refunds", demo_create_refund},
    {EVHTTP_REQ_POST, ROUTE_KEYED | ROUTE_LIMITED, "/v1/quotes", demo_create_quote},
    {EVHTTP_REQ_POST, ROUTE_KEYED, "/v1/bookings", demo_create_booking},
    {EVHTTP_REQ_GET, 0, "/v1/bookings/*", demo_read_booking},
    {EVHTTP_REQ_PATCH, ROUTE_KEYED, "/v1/bookings/*", demo_update_booking},
    {EVHTTP_REQ_DELETE, 0, "/v1/bookings/*", demo_delete_booking},
    {EVHTTP_REQ_POST, ROUTE_KEYED, "/v1/bookings/*/confirm", demo_confirm_booking},
    {EVHTTP_REQ_POST, ROUTE_KEYED, "/v1/bookings/*/cancel", demo_cancel_booking},
    {EVHTTP_REQ_POST, ROUTE_KEYED, "/v1/bookings/*/refunds", demo_refund_booking},
    {EVHTTP_REQ_GET, 0, "/v1/ledger/*/*", demo_read_ledger},
    {EVHTTP_REQ_GET, 0, "/v1/orders/*", demo_read_order},
    {EVHTTP_REQ_POST, ROUTE_PUBLIC, "/webhooks", demo_receive_webhook},
    {EVHTTP_REQ_POST, ROUTE_PUBLIC, "/webhooks/midtrans", demo_receive_midtrans},
    {EVHTTP_REQ_POST, ROUTE_KEYED, "/shop/checkouts", demo_create_checkout},
    {EVHTTP_REQ_GET, ROUTE_PUBLIC, "/metrics", demo_read_metrics},
    {EVHTTP_REQ_GET, 0, "/test/log", demo_read_log},
    {EVHTTP_REQ_POST, 0, "/test/restart", demo_restart},
    {EVHTTP_REQ_POST, 0, "/test/crash", demo_crash},
    {EVHTTP_REQ_POST, 0, "/test/fail-next", demo_fail_next},
};

static bool matches(struct call *call, const char *pattern)
{
    const char *path = call->path;
    size_t count = 0;

    for (; *pattern; pattern++) {
        if (*pattern == '*') {
            struct bytes segment = {path, strcspn(path, "/")};

            call->parameters[count++] = percent_decode(call->arena, segment).data;
            path += segment.length;
        } else if (*pattern != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

static const struct route *find_route(struct call *call)
{
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (routes[i].method == evhttp_request_get_command(call->request) && matches(call, routes[i].pattern))
            return &routes[i];
    return NULL;
}

static bool may_enter(struct call *call)
{
    unsigned traits = call->route->traits;

    return (traits & ROUTE_PUBLIC) || demo_authenticate(call) ||
           (faulty(call, FAULT_REPLAY_BEFORE_AUTH) && (traits & ROUTE_KEYED) && demo_is_repeat(call));
}

static struct response dispatch(struct call *call)
{
    call->route = find_route(call);
    if (!call->route)
        return demo_refuse(call, PROBLEM_NOT_FOUND);
    if (!may_enter(call)) {
        demo_add_header(call, "WWW-Authenticate", "Bearer");
        return demo_refuse(call, PROBLEM_UNAUTHENTICATED);
    }
    if (call->read_only && call->route->method != EVHTTP_REQ_GET && !faulty(call, FAULT_SCOPE_IGNORED))
        return demo_refuse(call, PROBLEM_FORBIDDEN);
    return call->route->traits & ROUTE_KEYED ? demo_write(call) : call->route->handle(call);
}

void demo_route(struct evhttp_request *request, void *demo)
{
    struct call *call = demo_call_new(demo, request);

    demo_finish(call, dispatch(call));
}
