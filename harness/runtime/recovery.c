#include "kontrak/runtime/recovery.h"

#include "kontrak/model/response.h"
#include "kontrak/runtime/downstream.h"
#include "kontrak/runtime/hooks.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/runtime/sentinel.h"

#include <math.h>
#include <string.h>

enum { SENDS_PAST_NOISE = 4 };

static const double DEFAULT_LEASE = 30;

static double lease_of(const struct caller *caller)
{
    const struct value *owner =
        caller->event ? caller->run->context.run->contract : caller->actor->plan->subject.section;
    const struct value *lease = value_at(owner, "idempotency.lease");

    return lease ? value_seconds(lease) : DEFAULT_LEASE;
}

static int fail_as_stuck(struct caller *caller, const struct reply *last)
{
    struct case_context *context = &caller->run->context;
    struct finding *finding = &context->finding;

    finding_cite(finding, last->exchange);
    finding_compare(finding,
                    arena_printf(context->arena, "a %s within %s (idempotency.lease)",
                                 caller->event ? "2xx" : "success or an error",
                                 duration_text(context->arena, lease_of(caller))),
                    response_describe(context->arena, last->exchange, context->run->contract));
    finding->fix =
        "Release the claim when the work fails, and let the claim of a worker that died run out, so that a "
        "retry can resume. If that takes longer on purpose, raise idempotency.lease.";
    return finding_fail(finding, caller->event ? "the event was still refused after the fault was over"
                                               : "the key stayed in flight after the fault was over");
}

static int give_up(struct case_context *context, const struct reply *last, bool is_down)
{
    finding_cite(&context->finding, last->exchange);
    if (is_down)
        return finding_unsure(&context->finding, "after the fault, the target failed other requests too");
    if (last->exchange->status == 0)
        return finding_unsure(&context->finding, "after the fault, the target gave no response: %s",
                              last->exchange->failure);
    return finding_unsure(&context->finding,
                          "after the fault, the target gave neither a success nor a lasting error");
}

/* An odd gateway error does not end a run of one status. */
static int send_past_noise(struct reply *last, struct caller *caller)
{
    int status_before = last->exchange->status;

    for (size_t sends = 1;; sends++) {
        if (caller_send(last, caller, &caller->run->context, &caller->outgoing) < 0)
            return -1;
        if (sends == SENDS_PAST_NOISE || last->exchange->status == status_before ||
            !exchange_is_gateway_error(last->exchange))
            return 0;
    }
}

/* A target that is down behind its gateway, or whose circuit breaker is open, gives every request a 5xx,
 * which says nothing about this one. A counter would take the sentinel's effect for the case's own, so there
 * time must do. */
static bool takes_other_requests(struct caller *caller, bool has_had_time)
{
    struct finding *finding = &caller->run->context.finding;

    FOR_PROBES (probe, caller->probes)
        if (probe->is_shared)
            return has_had_time;

    struct finding before = *finding;
    bool takes_them = sentinel_request(caller->run, caller->actor, caller->probes) == 0;

    *finding = before;
    return takes_them;
}

/* Leaves in *last a success or a lasting error. What is sent after a deadline decides, and not what came back
 * after it. */
static int retry(struct reply *last, struct caller *caller, bool has_crashed)
{
    struct case_context *context = &caller->run->context;
    double settle = context->run->limits.settle, lease = lease_of(caller);
    double began = case_clock(context), same_since = began;
    struct polling polling = polling_start(context, lease + 2 * settle + 1);
    bool is_up = false, is_down = false;

    for (;;) {
        double sent = case_clock(context);
        int status_before = last->exchange->status;

        if (send_past_noise(last, caller) < 0)
            return -1;
        if (last->is_admitted)
            return 0;
        if (last->is_pending || last->exchange->status == 0 || last->exchange->status != status_before)
            same_since = case_clock(context);

        bool is_over = last->is_pending ? sent - began >= lease : sent - same_since >= settle;

        if (is_over && last->exchange->status >= 500 && !is_up) {
            is_up = takes_other_requests(caller, !has_crashed || sent - began >= lease);
            is_down = !is_up;
            if (is_up)
                continue;
        } else if (is_over) {
            return last->is_pending ? fail_as_stuck(caller, last) : 0;
        }
        if (!polling_goes_on(&polling))
            return polling_ran_in_full(&polling) < 0 ? -1 : give_up(context, last, is_down);
    }
}

static size_t effects_undone(struct account *account, const struct stand_in *route)
{
    const struct dependencies *dependencies = account->dependencies;
    size_t undone = 0;

    for (size_t i = 0; i < dependencies->route_count; i++) {
        const struct stand_in *other = &dependencies->routes[i];

        if (other->dependency == route->dependency &&
            value_is_text(value_get(other->route, "undoes"), strchr(route->name, '.') + 1))
            undone += account_effects(account, other);
    }
    return undone;
}

static const struct stand_in *route_with_standing_effect(const struct caller *caller)
{
    struct account *account = caller->actor->account;

    FOR_PROBES (probe, caller->probes) {
        const struct stand_in *route =
            probe->dependency ? stand_in_named(account->dependencies, probe->dependency) : NULL;

        if (route && account_effects(account, route) > effects_undone(account, route))
            return route;
    }
    return NULL;
}

/* An effect may be late, and so may what undoes it. */
static int require_no_effect(struct caller *caller, const char *told)
{
    struct case_context *context = &caller->run->context;

    if (hook_drain(context, caller->actor->intent) < 0 ||
        case_sleep(context, hook_can_drain(context->run) ? context->run->limits.quiet
                                                         : context->run->limits.settle) < 0)
        return -1;

    const struct stand_in *route = route_with_standing_effect(caller);

    if (!route)
        return 0;
    finding_cite(&context->finding, caller->actor->last);
    finding_compare(&context->finding,
                    arena_printf(context->arena, "no effect at %s, or one that is undone", route->name),
                    "an effect that stands");
    context->finding.fix =
        "A call that got no response may have worked. Respond with a 5xx and let the retry find out "
        "under the same key, or undo the effect before you refuse. Mark the route that does so with undoes.";
    return finding_fail(&context->finding,
                        "the caller was told that nothing happened (%s), but %s took effect", told,
                        route->name);
}

/* *out is the state, if it is one of `failed`. */
static int watch_for_failure(const struct value **out, struct caller *caller, double seconds)
{
    struct case_context *context = &caller->run->context;
    const struct value *operation = caller->actor->plan->subject.section, *state = NULL;
    struct polling polling = polling_start(context, seconds);
    struct move reading;

    do {
        if (operation_try(&reading, caller->run, context, caller->actor, route_of_read(operation)) < 0)
            return -1;
        state = reading.is_admitted ? response_read(reading.exchange, value_get(operation, "state")) : NULL;
        if (value_has_text(value_get(operation, "failed"), state))
            *out = value_copy(context->arena, state);
    } while (!*out && !value_has_text(value_at(operation, "lifecycle.final"), state) &&
             polling_goes_on(&polling));
    history_add(&caller->run->history, reading);
    if (!state)
        return finding_unsure(&context->finding,
                              "read showed no state, so there is no telling whether it failed");
    return case_interrupted(context);
}

/* The worker that takes over may wait for the dead one's lease. A probe step judges what then shows. */
static int await_effects(struct caller *caller, double seconds)
{
    struct case_context *context = &caller->run->context;
    struct polling polling = polling_start(context, seconds);

    FOR_PROBES (probe, caller->probes) {
        struct gauge gauge = gauge_of(caller->run, context, caller->actor, probe);

        while (gauge_can_be_read(&gauge)) {
            if (gauge_read(&gauge) < 0)
                return -1;
            if (gauge.count >= 1)
                break;
            if (!polling_goes_on(&polling))
                return polling_ran_in_full(&polling);
        }
    }
    return 0;
}

static int follow_success(enum recovery *out, struct caller *caller, bool has_crashed)
{
    struct case_context *context = &caller->run->context;
    double settle = context->run->limits.settle,
           patience = has_crashed ? fmax(settle, lease_of(caller)) : settle;
    double began = case_clock(context);
    const struct value *failed = NULL;

    *out = RECOVERY_SUCCESS;
    if (!caller->event && value_get(caller->actor->plan->subject.section, "failed") &&
        watch_for_failure(&failed, caller, patience) < 0)
        return -1;
    if (!failed)
        return has_crashed ? await_effects(caller, patience - (case_clock(context) - began)) : 0;
    *out = RECOVERY_REFUSAL;
    return require_no_effect(caller, arena_printf(context->arena, "the state %s", failed->text));
}

int caller_recover(enum recovery *out, struct caller *caller, struct reply last, bool has_crashed)
{
    struct case_context *context = &caller->run->context;

    if (!caller->has_succeeded && caller_can_repeat(caller) && retry(&last, caller, has_crashed) < 0)
        return -1;
    if (caller->has_succeeded)
        return follow_success(out, caller, has_crashed);
    *out = RECOVERY_DOUBT;
    if (last.exchange->status == 0 || last.exchange->status >= 500 || last.is_throttled)
        return 0;
    *out = RECOVERY_REFUSAL;
    return require_no_effect(caller,
                             response_describe(context->arena, last.exchange, context->run->contract));
}
