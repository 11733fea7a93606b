#include "kontrak/runtime/disturbance.h"

#include "kontrak/client/noise.h"
#include "kontrak/mock/account.h"
#include "kontrak/model/dependency.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/hooks.h"

#include <math.h>

enum { MAX_FIRST_SENDS = 5 };

const double DUPLICATE_INTERVAL = 0.25;
static const double USUAL_HOLD = 5, TIME_TO_NOTICE_HANG_UP = 0.3, RETRY_AFTER = 1, FIRST_BACKOFF = 0.05;
/* Of its timeout: a call that lasted so long may have been left, and not killed. */
static const double NEARLY_ALL = 0.9;

/* What came of the copies that were sent while the call was held. */
struct duplicates {
    size_t sent, ended;
    size_t heard_up_to; /* the number of the latest that the target itself took */
    size_t errors;      /* a gateway's, which no copy that was waiting accounts for */
    struct exchange *last_error;
};

struct disturbance {
    struct caller *caller;
    struct case_context *context;
    const struct fault *fault;
    struct account *account;
    struct stub *stub;
    double timeout; /* the target's, or 0 */

    struct task_group senders;
    struct finding trouble; /* the first that a sender had */
    struct tether first_tether, duplicates_tether;
    struct reply first;
    double first_began, first_ended;
    bool is_holding;
    struct duplicates duplicates;
};

double overlap_hold(const struct value *contract, const char *route)
{
    double timeout = value_seconds(value_get(dependency_of_route(contract, route), "timeout"));

    return fmin(timeout > 0 ? 0.8 * timeout : USUAL_HOLD,
                value_seconds(value_at(contract, "limits.max_wait")));
}

static void end_sender(struct disturbance *disturbance, struct case_context *context)
{
    if (context->finding.verdict > disturbance->trouble.verdict)
        finding_copy(&disturbance->trouble, &context->finding);
    arena_free(context->arena);
}

/* A held request takes no place from other checks, and what it gets is not waited out. */
static struct outgoing outgoing_on(const struct disturbance *disturbance, const struct tether *tether)
{
    struct outgoing outgoing = disturbance->caller->outgoing;

    outgoing.is_raw = outgoing.is_unbounded = outgoing.needs_own_connection = true;
    outgoing.tether = tether;
    return outgoing;
}

static bool is_gateway_error(const struct reply *reply)
{
    return reply->exchange && exchange_is_gateway_error(reply->exchange) && !reply->is_throttled;
}

/* It may be the requests that kontrak holds that leave no room for more, so it holds fewer from now on. */
static int give_way(struct disturbance *disturbance, struct exchange *error)
{
    struct case_context *context = disturbance->context;
    struct semaphore *faults = &context->run->dependencies->faults;

    if (faults->inside <= faults->capacity)
        faults->capacity = (faults->capacity + 1) / 2;
    context->noise->has_met = context->noise->is_cut_short = true;
    finding_cite(&context->finding, error);
    return finding_unsure(&context->finding, "the request met a gateway error (%s)",
                          response_describe(context->arena, error, context->run->contract));
}

/* The target's own limiter, or its gateway, may refuse it before it gets as far as the call. */
static int get_through(struct disturbance *disturbance, struct case_context *context)
{
    struct outgoing outgoing = outgoing_on(disturbance, &disturbance->first_tether);
    struct reply *reply = &disturbance->first;

    outgoing.label = "first";
    outgoing.hangs_up = disturbance->fault->meanwhile == MEANWHILE_HANG_UP;
    outgoing.hang_up_after = INFINITY;
    for (size_t sends = 1;; sends++) {
        double pause = RETRY_AFTER;

        disturbance->first_began = clock_monotonic();
        if (caller_send(reply, disturbance->caller, context, &outgoing) < 0)
            return -1;
        if (disturbance->stub->first || sends == MAX_FIRST_SENDS)
            return 0;
        if (reply->is_throttled)
            response_retry_after(&pause, reply->exchange);
        else if (is_gateway_error(reply) && caller_can_repeat(disturbance->caller))
            pause = ldexp(FIRST_BACKOFF, (int)sends);
        else
            return 0;
        if (case_sleep(context, pause) < 0)
            return -1;
        if (disturbance->stub->first)
            return 0;
    }
}

static void send_first(void *argument)
{
    struct disturbance *disturbance = argument;
    struct case_context context = case_context_new(disturbance->context->run);

    get_through(disturbance, &context);
    disturbance->first_ended = clock_monotonic();
    end_sender(disturbance, &context);
    task_wake_all(&disturbance->account->changed);
}

/* The call may come only once queued work is run. The hook then waits on that call, and may well time out. */
static void drain(void *argument)
{
    const struct disturbance *disturbance = argument;
    struct case_context context = case_context_new(disturbance->context->run);

    hook_drain(&context, disturbance->caller->actor->intent);
    arena_free(context.arena);
}

static bool await_change(const struct disturbance *disturbance, double deadline)
{
    if (clock_monotonic() >= deadline || task_is_interrupted())
        return false;
    task_wait(&disturbance->account->changed, deadline - clock_monotonic());
    return true;
}

static bool has_call_come(const struct disturbance *disturbance)
{
    return disturbance->stub->first && disturbance->stub->first->is_ready;
}

static int await_call(struct disturbance *disturbance)
{
    struct case_context *context = disturbance->context;
    const struct limits *limits = &context->run->limits;

    while (!has_call_come(disturbance) && disturbance->first_ended == 0 &&
           await_change(disturbance, INFINITY))
        continue;
    /* A late call that holds no id would be taken for the next try's. */
    if (!disturbance->stub->first && disturbance->trouble.verdict == VERDICT_PASS &&
        (!is_gateway_error(&disturbance->first) || disturbance->stub->route->is_anonymous)) {
        task_spawn(&disturbance->senders, drain, disturbance);
        while (!disturbance->stub->first &&
               await_change(disturbance, disturbance->first_ended + fmin(limits->settle, limits->max_wait)))
            continue;
    }
    while (disturbance->stub->first && !has_call_come(disturbance) && await_change(disturbance, INFINITY))
        continue;
    if (case_interrupted(context) < 0)
        return -1;
    if (!disturbance->stub->first && is_gateway_error(&disturbance->first))
        return give_way(disturbance, disturbance->first.exchange);
    if (!disturbance->stub->first)
        return finding_unsure(&context->finding, "no call to %s came, so none could be faulted",
                              disturbance->fault->route);
    /* It may have queued behind requests whose calls are held. */
    disturbance->first_tether.patience =
        disturbance->stub->first->exchange->started - disturbance->first_began;
    return 0;
}

static bool is_call_open(const struct disturbance *disturbance)
{
    return disturbance->stub->first->incoming != NULL;
}

static void await_end_of_call(const struct disturbance *disturbance, double deadline)
{
    while (is_call_open(disturbance) && await_change(disturbance, deadline))
        continue;
}

static int wait_out(struct disturbance *disturbance)
{
    const struct dependency_call *call = disturbance->stub->first;
    double longest = 2 * disturbance->timeout;

    if (call->response.status == 429)
        return case_sleep(disturbance->context, call->exchange->finished + RETRY_AFTER - clock_monotonic());
    if (call->response.kind != MOCK_STALL)
        return 0;
    if (longest > disturbance->context->run->limits.max_wait) {
        disturbance->first_tether.patience += disturbance->context->run->limits.max_wait;
        await_end_of_call(disturbance, call->exchange->started + disturbance->context->run->limits.max_wait);
        if (is_call_open(disturbance))
            return finding_unsure(&disturbance->context->finding,
                                  "limits.max_wait ended the stall before twice the dependency's timeout");
        return 0;
    }
    disturbance->first_tether.patience += longest;
    await_end_of_call(disturbance, call->exchange->started + longest + 0.01);
    return 0;
}

static int fail_for_duplicate(struct case_context *context, struct exchange *error)
{
    finding_cite(&context->finding, error);
    finding_compare(&context->finding, "in_flight, a wait or a replay",
                    response_describe(context->arena, error, context->run->contract));
    context->finding.fix =
        "While the first copy runs, give its duplicates the response under idempotency.in_flight, "
        "or let them wait for it.";
    return finding_fail(&context->finding, "a duplicate got an error while the first copy was running");
}

static void see_duplicate(struct disturbance *disturbance, struct case_context *context,
                          const struct reply *reply, size_t number)
{
    struct duplicates *duplicates = &disturbance->duplicates;
    /* One that waited for the first copy may share its failure. */
    bool has_waited = !is_call_open(disturbance) || !disturbance->is_holding;
    bool is_declared = reply->is_admitted || (reply->is_pending && !disturbance->caller->event);

    if (reply->is_throttled)
        return;
    if (!has_waited && !is_declared && is_gateway_error(reply)) {
        /* Earlier copies that still wait may have taken all the room that there is. */
        if (duplicates->ended + 1 >= number) {
            duplicates->errors++;
            duplicates->last_error = reply->exchange;
        }
        return;
    }
    if (has_waited || number > duplicates->heard_up_to)
        duplicates->heard_up_to = has_waited ? duplicates->sent : number;
    if (!has_waited && !reply->is_admitted && !reply->is_pending)
        fail_for_duplicate(context, reply->exchange);
}

static void send_duplicate(void *argument)
{
    struct disturbance *disturbance = argument;
    struct case_context context = case_context_new(disturbance->context->run);
    struct outgoing outgoing = outgoing_on(disturbance, &disturbance->duplicates_tether);
    size_t number = ++disturbance->duplicates.sent;
    struct reply reply;

    outgoing.label = "duplicate";
    outgoing.weighs_gateway_error = true;
    if (caller_send(&reply, disturbance->caller, &context, &outgoing) == 0)
        see_duplicate(disturbance, &context, &reply, number);
    disturbance->duplicates.ended++;
    end_sender(disturbance, &context);
}

/* Gateway errors are the target's own only if they come back in try after try. */
static int judge_duplicates(struct disturbance *disturbance)
{
    const struct duplicates *duplicates = &disturbance->duplicates;
    struct case_context *context = disturbance->context;
    struct step_noise *noise = context->noise;
    bool were_heard = 2 * duplicates->heard_up_to >= duplicates->sent;

    if (were_heard && noise_explains(context->run, duplicates->errors, duplicates->sent))
        return 0;
    if (duplicates->errors > 0 && noise->judges_errors)
        return fail_for_duplicate(context, duplicates->last_error);
    if (duplicates->errors > 0) {
        noise->errors += duplicates->errors;
        noise->sent += duplicates->sent;
        noise->in_flight = SIZE_MAX; /* held requests are not counted, and may be the cause */
        return give_way(disturbance, duplicates->last_error);
    }
    context->finding.is_worth_another_try = true;
    return finding_unsure(&context->finding, "the duplicates were throttled while the call was held");
}

static int send_duplicates(struct disturbance *disturbance)
{
    double hold = overlap_hold(disturbance->context->run->contract, disturbance->fault->route);
    double end = disturbance->stub->first->exchange->started + hold;

    disturbance->first_tether.patience += hold;
    disturbance->duplicates_tether.patience = hold;
    disturbance->is_holding = true;
    do {
        task_spawn(&disturbance->senders, send_duplicate, disturbance);
        await_end_of_call(disturbance, fmin(end, clock_monotonic() + DUPLICATE_INTERVAL));
    } while (is_call_open(disturbance) && clock_monotonic() < end && !task_is_interrupted());
    disturbance->is_holding = false;
    return 0;
}

static int hang_up(struct disturbance *disturbance)
{
    double pause = TIME_TO_NOTICE_HANG_UP;

    disturbance->first_tether.hangs_up = true;
    while (disturbance->first_ended == 0 && await_change(disturbance, INFINITY))
        continue;
    if (disturbance->timeout > 0)
        pause = fmin(pause, disturbance->timeout / 2);
    await_end_of_call(disturbance, clock_monotonic() + pause);
    return 0;
}

static int crash(struct disturbance *disturbance)
{
    struct case_context *context = disturbance->context;
    struct exchange *exchange;

    if (hook_run(&exchange, context, disturbance->caller->actor->intent, "crash") < 0)
        return -1;
    history_add(&disturbance->caller->run->history, (struct move){.exchange = exchange});
    await_end_of_call(disturbance, clock_monotonic() + TIME_TO_NOTICE_HANG_UP);
    if (is_call_open(disturbance))
        return finding_unsure(
            &context->finding,
            "the held call outlived hooks.crash, which must kill the process that makes it");

    const struct exchange *call = disturbance->stub->first->exchange;

    if (disturbance->timeout == 0 || call->finished - call->started < NEARLY_ALL * disturbance->timeout)
        return 0;
    context->finding.is_worth_another_try = true;
    return finding_unsure(&context->finding,
                          "the held call lasted until the dependency's timeout, so hooks.crash did not kill "
                          "the target in mid-call");
}

static int watch(struct disturbance *disturbance)
{
    struct case_context *context = disturbance->context;
    const struct limits *limits = &context->run->limits;
    size_t most = value_size(value_get(disturbance->stub->route->dependency, "max_attempts"));
    double end = disturbance->stub->first->exchange->started + fmin(limits->settle, limits->max_wait);
    struct mock_response *ok = ARENA_NEW(context->run->arena, struct mock_response);

    while (disturbance->stub->met <= most &&
           await_change(disturbance, disturbance->first_ended == 0 ? INFINITY : end))
        continue;
    if (disturbance->stub->met <= most && limits->max_wait < limits->settle)
        return finding_unsure(&context->finding, "limits.max_wait ended the wait before its time was up");
    /* That lets a target that never gives up come to an end. */
    ok->kind = MOCK_OK;
    account_stub(disturbance->account, disturbance->stub->route, (struct mock_responses){ok, 1});
    return 0;
}

/* With no retry to follow, the first response is all there is to judge, and it may be a gateway's. */
static void doubt_first_response(const struct disturbance *disturbance)
{
    struct step_noise *noise = disturbance->context->noise;
    enum meanwhile meanwhile = disturbance->fault->meanwhile;

    if (!is_gateway_error(&disturbance->first))
        return;
    if (meanwhile == MEANWHILE_WATCH)
        noise->is_in_doubt |= disturbance->first.exchange->status == 0;
    if (meanwhile == MEANWHILE_NOTHING && !caller_can_repeat(disturbance->caller))
        noise->was_expected |= !noise->expects_errors;
}

int disturbance_play(struct reply *out, struct caller *caller, const struct fault *fault)
{
    static int (*const acts[])(struct disturbance *) = {[MEANWHILE_NOTHING] = wait_out,
                                                        [MEANWHILE_DUPLICATES] = send_duplicates,
                                                        [MEANWHILE_HANG_UP] = hang_up,
                                                        [MEANWHILE_CRASH] = crash,
                                                        [MEANWHILE_WATCH] = watch};
    struct case_context *context = &caller->run->context;
    struct dependencies *dependencies = context->run->dependencies;
    const struct stand_in *route = stand_in_named(dependencies, fault->route);
    struct disturbance disturbance = {caller,
                                      context,
                                      fault,
                                      caller->actor->account,
                                      .timeout = value_seconds(value_get(route->dependency, "timeout")),
                                      .trouble = finding_new(context->arena)};

    semaphore_acquire(&dependencies->faults);
    /* While the target is down, its gateway responds in its place. */
    caller->outgoing.weighs_gateway_error = fault->meanwhile == MEANWHILE_CRASH;
    actor_mark_calls(caller->actor);
    disturbance.stub = account_stub(disturbance.account, route, fault->responses);
    caller->outgoing.faulted_calls = &disturbance.stub->met;
    disturbance.stub->holds_first =
        fault->meanwhile != MEANWHILE_NOTHING && fault->meanwhile != MEANWHILE_WATCH;
    task_spawn(&disturbance.senders, send_first, &disturbance);

    int rc = await_call(&disturbance) < 0 ? -1 : acts[fault->meanwhile](&disturbance);

    disturbance.stub->holds_first = false;
    dependency_call_release(disturbance.stub->first);
    task_group_wait(&disturbance.senders, 0);
    if (rc == 0 && disturbance.trouble.verdict == VERDICT_PASS && fault->meanwhile == MEANWHILE_DUPLICATES)
        rc = judge_duplicates(&disturbance);
    semaphore_release(&dependencies->faults);
    doubt_first_response(&disturbance);
    *out = disturbance.first;
    if (disturbance.trouble.verdict == VERDICT_PASS)
        return rc < 0 ? -1 : case_interrupted(context);
    finding_copy(&context->finding, &disturbance.trouble);
    return -1;
}
