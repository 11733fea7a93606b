/* Payouts: a long operation of three steps, which can fail part-way and be compensated. Like a payment, one
 * catches up with the clock whenever it is looked at. */
#include "parts.h"

#include "kontrak/base/clock.h"

#include <string.h>

/* Reserve the funds, charge the fee, send the money. A closed account fails the last. */
enum { STEP_COUNT = 3 };

static const double step_time = 0.05;

static void progress(const struct call *call, json_t *payout, double started)
{
    bool fails = strcmp(text_at(payout, "account"), "closed") == 0;
    double due = (clock_monotonic() - started) / step_time;
    int possible = fails ? STEP_COUNT - 1 : STEP_COUNT;

    table_put(payout, "applied_steps", json_integer(due < possible ? (int)due : possible));
    if (due >= STEP_COUNT)
        table_put(payout, "status",
                  json_string(fails && !faulty(call, FAULT_FAILURE_HIDDEN) ? "failed" : "completed"));
}

/* The payout that the path names, up to date, or NULL. */
static json_t *find_payout(const struct call *call)
{
    json_t *entry = json_object_get(call->demo->payouts, demo_owned(call, call->parameters[0]));
    json_t *payout = json_object_get(entry, "payout");

    if (payout && has_status(payout, "running"))
        progress(call, payout, json_real_value(json_object_get(entry, "started")));
    return payout;
}

static struct response show(json_t *payout)
{
    return (struct response){.status = 200, .body = must_have(json_copy(payout))};
}

struct response demo_create_payout(struct call *call)
{
    const char *account = text_at(call->json, "account");

    if (!account || !*account)
        return demo_invalid(call, "account must be a string that is not empty.");

    struct response response = demo_create_charge(call, (struct charge_kind){"payouts", "out", true});

    if (response.status != 201)
        return response;
    response.status = 202;
    table_put(response.body, "account", json_string(account));
    table_put(response.body, "status", json_string("running"));
    table_put(response.body, "applied_steps", json_integer(0));
    table_put(call->demo->payouts, demo_owned(call, text_at(response.body, "id")),
              json_pack("{s:f, s:o}", "started", clock_monotonic(), "payout", json_copy(response.body)));
    return response;
}

struct response demo_read_payout(struct call *call)
{
    json_t *payout = find_payout(call);

    return payout ? show(payout) : demo_refuse(call, PROBLEM_NOT_FOUND);
}

static json_int_t steps_after_undoing(const struct call *call, const json_t *payout)
{
    if (faulty(call, FAULT_UNDO_TOGGLES) && json_integer_value(json_object_get(payout, "applied_steps")) == 0)
        return STEP_COUNT - 1;
    return faulty(call, FAULT_FEE_KEPT) ? 1 : 0;
}

/* A completed payout has nothing to make good, and is shown as it is. */
struct response demo_compensate_payout(struct call *call)
{
    json_t *payout = find_payout(call);

    if (!payout)
        return demo_refuse(call, PROBLEM_NOT_FOUND);
    if (has_status(payout, "running"))
        return demo_refuse(call, PROBLEM_WRONG_STATE);
    if (has_status(payout, "failed") || faulty(call, FAULT_SUCCESS_UNDONE))
        table_put(payout, "applied_steps", json_integer(steps_after_undoing(call, payout)));
    return show(payout);
}
