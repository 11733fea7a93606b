/* A refusal is forgiven only if the old credentials are refused again and new ones are not. So a target that
 * now and then turns good credentials away, or that always refuses this request, is still judged for it. */
#include "renewal.h"

#include "identity_parts.h"
#include "kontrak/base/clock.h"
#include "kontrak/model/response.h"

#include <math.h>
#include <string.h>

enum { MAX_RENEWALS = 3 };

/* Seconds for which new credentials cannot have run out. */
static const double FRESH = 1;

static bool is_declared(const struct run *run, struct exchange *exchange, const char *outcome)
{
    return response_is(exchange, value_get(value_get(run->contract, "errors"), outcome), run->contract);
}

static bool is_refusal(const struct run *run, struct exchange *exchange)
{
    if (response_is_throttled(exchange, run->contract))
        return false;
    return exchange->status == 401 || exchange->was_sent_to_login ||
           is_declared(run, exchange, "unauthenticated");
}

static bool may_be_forbidden(const struct run *run, struct exchange *exchange)
{
    return exchange->status != 401 && !exchange->was_sent_to_login && is_declared(run, exchange, "forbidden");
}

static bool was_let_in(const struct run *run, struct exchange *exchange)
{
    return exchange->status > 0 && exchange->status < 500 && !is_refusal(run, exchange) &&
           !response_is_throttled(exchange, run->contract);
}

static bool was_signed_by_wrong_clock(const struct run *run, struct exchange *exchange)
{
    return exchange->is_signed && exchange->signed_skew != run->base_skew.seconds &&
           (exchange->status == 400 || is_refusal(run, exchange));
}

static bool may_have_run_out(const struct run *run, struct exchange *exchange)
{
    const struct identity *identity = exchange->identity;

    if (!identity || !identity->is_renewable || !is_refusal(run, exchange) ||
        (identity->name && strcmp(identity->name, "expired") == 0))
        return false;
    if (!may_be_forbidden(run, exchange))
        return identity->worked_at > 0 || identity->was_forbidden;
    /* Many web frameworks give a 403 to a session that has ended. A token gets a 401. */
    return identity->login && identity->worked_at > 0 &&
           exchange->started > identity->renewed_in_vain_at + FRESH;
}

static bool is_sent_to_login(const struct run *run, struct exchange *exchange)
{
    for (size_t i = 0; i < run->identities->count && exchange->is_at_base_url; i++)
        if (run->identities->items[i].login && login_is_asked_for(run->identities->items[i].login, exchange))
            return true;
    return false;
}

void renewal_see(struct case_context *context, const struct outgoing *outgoing, struct exchange *exchange)
{
    struct run *run = context->run;
    struct identity *identity = exchange->identity;

    if (exchange->role == ROLE_TOKEN || exchange->role == ROLE_WEBHOOK)
        return;
    exchange->was_sent_to_login = is_sent_to_login(run, exchange);
    if (identity && (outgoing->alteration || (outgoing->hangs_up && exchange->status == 0)))
        context->blind_send = (struct blind_send){identity, exchange->started, exchange->finished};
    if (outgoing->alteration)
        identity = exchange->identity = NULL;
    exchange->is_refusal_in_doubt = was_signed_by_wrong_clock(run, exchange) ||
                                    (!outgoing->expects_unauthenticated && may_have_run_out(run, exchange));
    if (!identity)
        return;
    identity->was_forbidden |= may_be_forbidden(run, exchange);
    if (was_let_in(run, exchange))
        identity->worked_at = fmax(identity->worked_at, exchange->started);
    if (identity->login && exchange->generation == identity->generation && !is_refusal(run, exchange))
        cookies_take(login_jar(identity->login), run, exchange);
}

static bool has_current_credentials(const struct exchange *exchange)
{
    const struct identity *identity = exchange->identity;

    return identity && exchange->generation == identity->generation && identity->renew_at > 0;
}

static void decide(struct run *run, struct exchange *refusal, bool is_judged)
{
    if (!refusal->is_refusal_in_doubt)
        return;
    refusal->is_refusal_in_doubt = false;
    refusal->is_unwatched |= !is_judged;
    run->observe(refusal, run->observer);
}

void renewal_let_stand(struct run *run, struct exchange *refusal)
{
    decide(run, refusal, true);
}

static void drop_credentials(const struct run *run, struct exchange *refusal)
{
    struct identity *identity = refusal->identity;

    if (!has_current_credentials(refusal) || was_signed_by_wrong_clock(run, refusal))
        return;
    identity->renew_at = 0;
    identity->lapse.from = identity->worked_at;
    identity->lapse.until = clock_monotonic();
}

void renewal_forgive(struct run *run, struct exchange *refusal)
{
    drop_credentials(run, refusal);
    decide(run, refusal, false);
}

/* Whether a repeat of the request, in doubt itself, leaves no more to try. */
static bool is_last_word(const struct run *run, struct exchange *repeat)
{
    if (was_signed_by_wrong_clock(run, repeat) || !has_current_credentials(repeat))
        return false;
    return repeat->started < repeat->identity->fetched_at + FRESH;
}

static void discard(struct run *run, struct exchange *repeat)
{
    decide(run, repeat, false);
    exchange_release(repeat);
}

/* *out is NULL if new credentials are refused too. Throttling may hold a repeat back until they have run out
 * in their turn. */
static int send_with_new_credentials(struct exchange **out, struct case_context *context,
                                     const struct outgoing *outgoing, send_function *send)
{
    struct run *run = context->run;

    for (size_t renewals = 1;; renewals++) {
        if (send(out, context, outgoing) < 0)
            return -1;
        if (!(*out)->is_refusal_in_doubt)
            return 0;

        bool is_over = renewals == MAX_RENEWALS || is_last_word(run, *out);

        if (!is_over)
            drop_credentials(run, *out);
        discard(run, *out);
        *out = NULL;
        if (is_over)
            return 0;
    }
}

/* *out is the response if the credentials of the refusal work after all; else NULL. */
static int send_with_old_credentials(struct exchange **out, struct case_context *context,
                                     const struct outgoing *outgoing, send_function *send)
{
    if (send(out, context, outgoing) < 0)
        return -1;
    if (was_let_in(context->run, *out))
        return 0;
    discard(context->run, *out);
    *out = NULL;
    return 0;
}

static int resend(struct exchange **out, struct case_context *context, const struct outgoing *outgoing,
                  struct exchange *refusal, send_function *send)
{
    struct run *run = context->run;
    struct identity *identity = refusal->identity;

    if (was_signed_by_wrong_clock(run, refusal))
        return send_with_new_credentials(out, context, outgoing, send);
    if (has_current_credentials(refusal) && send_with_old_credentials(out, context, outgoing, send) < 0)
        return -1;
    if (*out) {
        /* A probe or a set-up step is not under test, and may as well go on. */
        if ((*out)->generation == refusal->generation && refusal->role <= ROLE_SEND) {
            exchange_release(*out);
            *out = NULL;
        }
        return 0;
    }
    drop_credentials(run, refusal);
    if (send_with_new_credentials(out, context, outgoing, send) < 0)
        return -1;
    if (*out && !is_refusal(run, *out)) {
        run_note(run, "The credentials of %s ran out. kontrak renewed them, and sent what was refused again.",
                 identity->name ? identity->name : "auth");
        return 0;
    }
    identity->renewed_in_vain_at = clock_monotonic();
    identity->lapse.until = 0;
    return 0;
}

int renewal_resend(struct exchange **out, struct case_context *context, const struct outgoing *outgoing,
                   struct exchange *refusal, send_function *send)
{
    double began = refusal->started, excused = context->excused;

    *out = NULL;

    int rc = resend(out, context, outgoing, refusal, send);

    decide(context->run, refusal, rc == 0 && !*out);
    context->excused = fmax(context->excused, excused + (*out ? (*out)->started : clock_monotonic()) - began);
    return rc;
}

void identity_doubt_pass(struct case_context *context)
{
    struct blind_send sent = context->blind_send;

    if (context->finding.verdict != VERDICT_PASS || !sent.identity ||
        sent.finished < sent.identity->lapse.from || sent.started > sent.identity->lapse.until)
        return;
    finding_set(&context->finding, VERDICT_INCONCLUSIVE, "the credentials ran out during the case");
    context->finding.is_worth_another_try = true;
}
