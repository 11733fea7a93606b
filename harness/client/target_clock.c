#include "kontrak/client/target_clock.h"

#include "kontrak/base/clock.h"
#include "kontrak/model/response.h"

#include <math.h>

/* Servers cache their Date, so a small difference says nothing. */
enum { SLACK_SECONDS = 5, NOTABLE_SECONDS = 30 };

static const double READ_EVERY = 0.1;

static void follow(struct skew *skew, double date, const struct exchange *exchange)
{
    /* The Date was written while the exchange lasted, and was rounded down. */
    double least = date - exchange->finished_unix, most = least + 1 + exchange->finished - exchange->started;

    if (skew->is_disowned ||
        (skew->seconds >= least - SLACK_SECONDS && skew->seconds <= most + SLACK_SECONDS))
        return;
    skew->seconds = least;
    skew->set_at = clock_monotonic();
}

static void note(struct run *run, double seconds)
{
    if (fabs(seconds) <= NOTABLE_SECONDS || run->is_skew_noted)
        return;
    run->is_skew_noted = true;
    run_note(run, "By its Date header, the target's clock is %.0f s %s kontrak's.", fabs(seconds),
             seconds > 0 ? "ahead of" : "behind");
}

void target_clock_see(struct run *run, struct exchange *exchange)
{
    bool is_delivery = exchange->role == ROLE_WEBHOOK;
    double date;

    /* A clock is not set often, and reading a date is slow. */
    if (!is_delivery && exchange->finished < run->dated_at + READ_EVERY)
        return;
    /* A response from a cache has the Date of its first use. */
    if (!(is_delivery || exchange->is_at_base_url) || !response_date(&date, exchange) ||
        message_header(exchange->arena, &exchange->response, "Age"))
        return;
    if (exchange->is_at_base_url) {
        follow(&run->base_skew, date, exchange);
        run->dated_at = exchange->finished;
    }
    run->has_dated_delivery |= is_delivery;
    /* Until a delivery has told, a probe or a set-up step at the same address is the best guess. */
    if (is_delivery || (!run->has_dated_delivery && value_at(run->contract, "receiver.path")))
        follow(&run->receiver_skew, date, exchange);
    note(run, is_delivery ? run->receiver_skew.seconds : run->base_skew.seconds);
}

double target_clock_now(const struct run *run)
{
    return clock_unix() + run->base_skew.seconds;
}

double receiver_clock_now(const struct run *run)
{
    return clock_unix() + run->receiver_skew.seconds;
}

bool receiver_clock_was_set_since(const struct run *run, double moment)
{
    return run->receiver_skew.set_at >= moment;
}

bool receiver_clock_is_in_doubt(const struct run *run)
{
    return fabs(run->receiver_skew.seconds) > NOTABLE_SECONDS && !run->receiver_skew.is_confirmed;
}

void receiver_clock_confirm(struct run *run)
{
    run->receiver_skew.is_confirmed = true;
}

void receiver_clock_disown_date(struct run *run)
{
    if (!receiver_clock_is_in_doubt(run))
        return;
    run->receiver_skew = (struct skew){.set_at = clock_monotonic(), .is_disowned = true};
    run_note(run,
             "The receiver refused an event that was signed by its Date, so kontrak went by its own clock.");
}
