#include "kontrak/runtime/sending.h"

#include "kontrak/client/action.h"
#include "kontrak/client/noise.h"
#include "kontrak/client/send.h"
#include "kontrak/runtime/burst.h"
#include "kontrak/runtime/fan_out.h"

#include <math.h>
#include <stdio.h>

/* Of a step's copies that go in turn, how many are kept as evidence. */
enum { KEPT_COPIES = 20 };

/* Seconds between the first copy and the last, beyond which it was no race. */
static const double WIDEST_RACE = 0.02, TIME_TO_RELEASE_ONE = 0.0001;

/* What a race wants of every response, beside what each member does. */
struct race_rule {
    const struct expectation *expect;
    const struct scope *scope;
    struct tally *tally;
};

static bool names_unauthenticated(const struct expectation *expect, struct arena *arena)
{
    return (expect->outcomes & OUTCOMES(OUTCOME_UNAUTHENTICATED)) ||
           value_has_text(value_get(expect->matchers, "status"), value_integer(arena, 401));
}

/* What an `expect` names, the step's own or its race's, is to be judged: it is no noise, and no token that
 * has run out. */
static void let_through(struct sending *sending, const struct expectation *expect)
{
    const struct case_run *run = sending->run;

    sending->outgoing.expects_gateway_error |= expectation_takes_gateway_error(expect);
    if (!run->script->is_built_in)
        sending->outgoing.expects_unauthenticated |= names_unauthenticated(expect, run->context.arena);
}

int sending_begin(struct sending *out, struct case_run *run, const struct request_step *step)
{
    struct outgoing *outgoing = &out->outgoing;
    double count = 1;

    out->run = run;
    out->step = step;
    out->tally = tally_new(run->context.arena, &step->expect);
    if (step->step.kind->prepare(out) < 0 ||
        quantity_get(&count, &run->context, step->repeat, out->scope) < 0 ||
        quantity_get(&outgoing->hang_up_after, &run->context, step->hangup, out->scope) < 0)
        return -1;
    if (count < 1 || count > 1e9)
        return finding_unsure(&run->context.finding, "repeat must be a number above 0");
    out->count = (size_t)count;
    run->has_raced |=
        step->is_together || step->is_in_race || step->concurrency.is_given || step->hangup.is_given;
    if (step->is_together && run->script->is_built_in && !step->is_storm)
        out->count = client_race_size(run->context.run, out->count);
    let_through(out, &step->expect);
    outgoing->takes_any_response = step->expect.outcomes & OUTCOMES(OUTCOME_ANY);
    outgoing->label = step->step.label;
    outgoing->captures = step->captures;
    outgoing->capture_scope = out->scope;
    outgoing->hangs_up = step->hangup.is_given;
    outgoing->is_raw = step->is_raw;
    outgoing->is_storm = step->is_storm;
    outgoing->is_unbounded = step->concurrency.is_given;
    outgoing->is_sample_burst =
        run->script->is_built_in && outgoing->is_unbounded && outgoing->takes_any_response;
    /* It holds its room, so it must not queue behind a throttled request that waits for some. */
    outgoing->is_raw |= outgoing->is_sample_burst;
    /* To a built-in check that is testing the response, a dropped connection is a wrong one. */
    outgoing->takes_drop = run->script->is_built_in && step->step.otherwise != OTHERWISE_INCONCLUSIVE;
    return 0;
}

/* A lone request goes through base_url, as a caller's does. So does one that tests credentials, which a
 * gateway may be the one to check. */
static size_t choose_replica(const struct sending *sending)
{
    const struct outgoing *outgoing = &sending->outgoing;
    struct case_run *run = sending->run;
    size_t count = run->context.run->replica_count;
    bool is_of_intent = outgoing->role == ROLE_REQUEST || outgoing->role == ROLE_WEBHOOK;
    bool is_raced = sending->step->is_together || sending->step->is_in_race;

    if (count == 0 || (outgoing->role != ROLE_WEBHOOK && (outgoing->as || outgoing->alteration)))
        return 0;
    /* A hook, a log or a counter may be that of the one process which base_url leads to. */
    if (!is_raced && (run->awaits_signal || run->awaits_failure)) {
        run->awaits_failure &= !is_of_intent;
        return 0;
    }
    if (!is_raced && !(is_of_intent && sending->actor->plan->copies > 1))
        return 0;
    if (run->keeps_to_one_replica)
        return 1;
    return 1 + (run->round + run->copies_spread++) % count;
}

static int make_copy(struct copy *copy, struct case_context *context, const struct sending *sending,
                     size_t index)
{
    int length = snprintf(copy->digits, sizeof copy->digits, "%zu", index + 1);

    copy->index = index;
    copy->name = (struct value){.type = VALUE_STRING, .count = 1, .text = "n"};
    copy->number = (struct value){.type = VALUE_NUMBER, .count = (size_t)length, .text = copy->digits};
    copy->member = (struct member){&copy->name, &copy->number};
    copy->variables = (struct value){.type = VALUE_MAP, .count = 1, .members = &copy->member};
    copy->scope = (struct scope){.parent = sending->scope, .variables = &copy->variables};
    copy->outgoing = sending->outgoing;
    copy->outgoing.replica = choose_replica(sending);
    copy->outgoing.is_duplicate =
        sending->run->script->is_built_in && sending->reuses_key && !copy->outgoing.hangs_up;
    if (sending->shape_copy && sending->shape_copy(copy, context, sending) < 0)
        return -1;
    return sending->run->observer ? sending->run->observer->before_copy(copy, context, sending) : 0;
}

static struct attempt attempt_of(const struct sending *sending, struct exchange *exchange)
{
    bool has_key = exchange->role != ROLE_SEND && exchange->role != ROLE_READ;

    return (struct attempt){.actor = sending->actor,
                            .exchange = exchange,
                            .reuses_key = has_key && (sending->reuses_key || sending->sent > 1),
                            .follows_first_copy = has_key && (sending->reuses_key || sending->admitted > 0),
                            .event = sending->event};
}

/* Judges the response, and then lets the actor learn from it. */
static int examine(struct move *out, struct sending *sending, struct case_context *context,
                   const struct attempt *attempt, const struct copy *copy)
{
    double stalled = tasks_stalled();
    int rc = expectation_check(&sending->step->expect, context, attempt, &copy->scope);

    sending->run->has_asserted |= sending->step->expect.is_given;
    tally_add(sending->tally, attempt, context->run->contract);
    if (sending->run->observer)
        sending->run->observer->after_copy(copy, attempt, sending);
    *out = actor_absorb(sending->run, attempt);
    sending->admitted += out->is_admitted;
    if (captures_take(sending->run, context, sending->step->captures, attempt->exchange, &copy->scope) < 0)
        rc = -1;
    exchange_forget_tree(attempt->exchange);
    sending->stalled += tasks_stalled() - stalled;
    if (rc == 0 && sending->stalled > context->run->limits.max_wait)
        return finding_unsure(&context->finding, "judging the responses took longer than limits.max_wait");
    return rc;
}

/* A good caller asks again while its key is in flight. What a user's `expect` says is taken at its word. */
static bool waits_for_first_copy(const struct sending *sending, const struct attempt *attempt)
{
    const struct expectation *expect = &sending->step->expect;
    const struct value *contract = sending->run->context.run->contract;

    if (!expect->outcomes || !(expect->is_implied || sending->run->script->is_built_in) ||
        attempt->exchange->role == ROLE_WEBHOOK)
        return false;
    return attempt_is(attempt, OUTCOMES(OUTCOME_IN_FLIGHT), contract) &&
           !attempt_is(attempt, expect->outcomes, contract);
}

/* The context holds the attempt's exchange. */
static int send_copy(struct attempt *out, struct sending *sending, struct case_context *context,
                     const struct copy *copy)
{
    struct polling polling = polling_start(context, context->run->limits.settle);
    struct exchange *exchange;

    for (;;) {
        sending->sent++;
        if (action_try(&exchange, context, &copy->outgoing) < 0)
            return -1;
        *out = attempt_of(sending, exchange);
        if (sending->step->until.is_given || !waits_for_first_copy(sending, out) ||
            !polling_goes_on(&polling))
            return case_interrupted(context);
        history_note(&sending->run->history,
                     (struct move){exchange, sending->actor->intent->ref, .is_admitted = false});
        exchange_let_go(exchange, context->arena);
    }
}

static int send_one(struct case_context *context, size_t index, void *argument)
{
    struct sending *sending = argument;
    size_t kept = sending->outgoing.role == ROLE_SEND && !sending->tally ? 1 : KEPT_COPIES;
    struct attempt attempt;
    struct copy copy;
    struct move move;
    int rc = 1;

    if (make_copy(&copy, context, sending, index) < 0 || send_copy(&attempt, sending, context, &copy) < 0)
        return -1;
    if (!sending->is_decided) {
        rc = examine(&move, sending, context, &attempt, &copy);
        sending->is_decided = rc < 0 && sending->stalled > 0;
        if (index < kept)
            history_add(&sending->run->history, move);
        else
            history_note(&sending->run->history, move);
    }
    exchange_let_go(attempt.exchange, context->arena);
    return rc;
}

/* Of a poll, only the last response is evidence. *last is the one before, whose exchange the context holds.
 */
static int poll_once(struct move *last, struct sending *sending)
{
    struct case_context *context = &sending->run->context;
    struct finding *finding = &context->finding;
    struct attempt attempt;
    struct copy copy;

    for (size_t i = 0; i < finding->evidence_count; i++)
        exchange_let_go(finding->evidence[i], finding->arena);
    *finding = finding_new(context->arena);
    if (last->exchange)
        history_note(&sending->run->history, *last);
    exchange_let_go(last->exchange, context->arena);
    last->exchange = NULL;
    if (make_copy(&copy, context, sending, 0) < 0 || send_copy(&attempt, sending, context, &copy) < 0)
        return -1;
    return examine(last, sending, context, &attempt, &copy);
}

static int poll_until_met(struct sending *sending, double seconds)
{
    struct polling polling = polling_start(&sending->run->context, seconds);
    struct move last = {0};
    int rc;

    while ((rc = poll_once(&last, sending)) < 0 && polling_goes_on(&polling))
        continue;
    if (last.exchange)
        history_add(&sending->run->history, last);
    if (rc < 0)
        polling_ran_in_full(&polling);
    return rc;
}

static int poll_while_met(struct sending *sending, double seconds)
{
    struct case_context *context = &sending->run->context;
    struct polling polling = polling_start(context, seconds);
    struct move last = {0};
    int rc = 0;

    polling.longest_pause = 0.1;
    while (rc == 0 && polling_goes_on(&polling))
        rc = poll_once(&last, sending);
    if (last.exchange)
        history_add(&sending->run->history, last);
    if (rc == 0)
        return polling_ran_in_full(&polling);
    context->finding.message =
        arena_printf(context->arena, "it held at first, but then %s", context->finding.message);
    return -1;
}

int sending_play(struct sending *sending)
{
    const struct request_step *step = sending->step;
    struct case_context *context = &sending->run->context;
    double until = 0, hold = 0, width = 1;

    if (step->is_together)
        return sendings_race(sending, 1, NULL, NULL);
    if (quantity_get(&until, context, step->until, sending->scope) < 0 ||
        quantity_get(&hold, context, step->hold, sending->scope) < 0 ||
        quantity_get(&width, context, step->concurrency, sending->scope) < 0)
        return -1;
    if (step->until.is_given || step->hold.is_given)
        return poll_until_met(sending, until) < 0 ? -1 : poll_while_met(sending, hold);
    if (sending->outgoing.is_sample_burst)
        client_take_room(context, (size_t)width);

    int rc = fan_out(context, sending->count, (size_t)width, send_one, sending);

    if (sending->outgoing.is_sample_burst)
        client_give_room_back(context, (size_t)width);
    return rc < 0 ? -1 : tally_check(sending->tally, context, sending->scope);
}

int sending_run(struct case_run *run, const struct step *step)
{
    struct sending sending = {0};

    return sending_begin(&sending, run, (const struct request_step *)step) < 0 ? -1 : sending_play(&sending);
}

struct racer {
    struct sending *sending;
    struct copy copy;
    struct exchange *exchange; /* NULL if it was throttled */
};

/* A user's tally counts on every copy, so those that a cap shut out are sent again, as throttled ones are. */
static void readmit(struct racer *racers, size_t count, struct case_context *context, bool is_cap_known)
{
    struct step_noise *noise = context->noise;
    size_t shut_out = 0, errors = 0;

    if (!noise || !noise->is_users || !(is_cap_known || noise->judges_errors))
        return;
    for (struct racer *racer = racers; racer < racers + count; racer++) {
        if (!racer->exchange || !racer->exchange->is_noise)
            continue;
        errors++;
        if (is_cap_known ? noise_may_be_cap(context->run, racer->exchange)
                         : noise_shut_out_of_race(context, racer->exchange)) {
            racer->exchange = NULL;
            shut_out++;
        }
    }
    noise->hides_winner = shut_out < errors;
    noise->is_in_doubt |= is_cap_known;
    if (is_cap_known)
        return;
    noise->errors -= shut_out;
    racers->sending->run->shut_out += shut_out;
}

static int release(struct racer *racers, size_t count, struct case_context *context)
{
    struct outgoing *outgoings = ARENA_ARRAY(context->arena, struct outgoing, count);
    struct exchange **exchanges;
    struct case_run *run = racers->sending->run;
    double first = INFINITY, last = 0;
    size_t got_through, errors = 0;
    bool has_latecomer = false;

    /* A server may act on the headers, or only once it has the whole body. */
    for (size_t i = 0; i < count; i++) {
        outgoings[i] = racers[i].copy.outgoing;
        outgoings[i].is_held_whole = run->round % 2 == 1;
    }
    if (client_race(&exchanges, &got_through, context, outgoings, count) < 0)
        return -1;
    for (size_t i = 0; i < got_through; i++) {
        racers[exchanges[i]->place_in_race].exchange = exchanges[i];
        errors += exchanges[i]->is_noise;
        has_latecomer |= !exchanges[i]->is_in_race;
        if (exchanges[i]->is_noise)
            continue;
        first = fmin(first, exchanges[i]->sent);
        last = fmax(last, exchanges[i]->sent);
    }
    if (has_latecomer || last - first > fmax(WIDEST_RACE, (double)count * TIME_TO_RELEASE_ONE))
        run->loose_race = fmax(run->loose_race, last - first);
    if (errors == 0)
        return 0;
    readmit(racers, count, context,
            burst_rule_out_load(run, racers->sending->actor, outgoings->role, errors, count));
    if (got_through - errors >= 2)
        return 0;
    if (context->noise)
        context->noise->is_cut_short = true;
    return finding_unsure(&context->finding, "fewer than 2 copies of the race got past the gateway");
}

/* Members that share a key are copies of one request, whichever steps they stand in. */
static bool shares_key(const struct racer *racer, const struct racer *racers, size_t count,
                       bool must_be_admitted)
{
    const struct value *key = racer->copy.outgoing.key;

    for (size_t i = 0; i < count && key && racer->copy.outgoing.sets_key; i += racers[i].sending->count)
        if (racers[i].sending != racer->sending && racers[i].copy.outgoing.sets_key &&
            value_has_text(racers[i].copy.outgoing.key, key) &&
            (!must_be_admitted || racers[i].sending->admitted > 0))
            return true;
    return false;
}

static int examine_racer(struct racer *racer, const struct racer *racers, size_t count,
                         struct case_context *context, const struct race_rule *rule)
{
    struct sending *sending = racer->sending;
    struct attempt attempt = {0};
    struct move move;
    int rc = 0;

    if (racer->exchange)
        attempt = attempt_of(sending, racer->exchange);
    if (racer->exchange && waits_for_first_copy(sending, &attempt)) {
        history_add(&sending->run->history,
                    (struct move){racer->exchange, sending->actor->intent->ref, .is_admitted = false});
        racer->exchange = NULL;
    }
    if (!racer->exchange && send_copy(&attempt, sending, context, &racer->copy) < 0)
        return -1;
    attempt.reuses_key |= shares_key(racer, racers, count, false);
    attempt.follows_first_copy |= shares_key(racer, racers, count, true);
    if (rule->expect && !sending->step->hangup.is_given) {
        rc = expectation_check(rule->expect, context, &attempt, rule->scope);
        sending->run->has_asserted |= rule->expect->is_given;
        tally_add(rule->tally, &attempt, context->run->contract);
    }
    if (examine(&move, sending, context, &attempt, &racer->copy) < 0)
        rc = -1;
    history_add(&sending->run->history, move);
    return rc;
}

/* Every response is evidence, so all are examined, and the first fault stands. */
static int examine_racers(struct racer *racers, size_t count, struct case_context *context,
                          const struct race_rule *rule)
{
    struct finding first = context->finding;

    for (size_t i = 0; i < count; i++) {
        /* A copy that was throttled is sent again only where it is counted, or is a request of its own. */
        if (!racers[i].exchange &&
            (first.verdict != VERDICT_PASS || !(rule->expect || racers[i].sending->tally)))
            continue;
        if (racers[i].sending->is_decided || (racers[i].exchange && racers[i].exchange->is_noise))
            continue;
        if (examine_racer(&racers[i], racers, count, context, rule) == 0)
            continue;
        racers[i].sending->is_decided = racers[i].sending->stalled > 0;
        context->finding.is_proven = racers[i].exchange && racers[i].exchange->status == 500;
        if (first.verdict == VERDICT_PASS)
            first = context->finding;
        context->finding = finding_new(context->arena);
    }
    context->finding = first;
    return first.verdict == VERDICT_PASS ? 0 : -1;
}

int sendings_race(struct sending *sendings, size_t count, const struct expectation *expect,
                  const struct scope *scope)
{
    struct case_context *context = &sendings->run->context;
    struct race_rule rule = {expect, scope, expect ? tally_new(context->arena, expect) : NULL};
    size_t total = 0;

    for (size_t i = 0; i < count; i++) {
        total += sendings[i].count;
        if (expect)
            let_through(&sendings[i], expect);
    }
    if (client_afford(context, total) < 0)
        return -1;

    struct racer *racers = ARENA_ARRAY(context->arena, struct racer, total), *next = racers;

    for (struct sending *sending = sendings; sending < sendings + count; sending++) {
        for (; sending->sent < sending->count; sending->sent++, next++) {
            next->sending = sending;
            if (make_copy(&next->copy, context, sending, sending->sent) < 0)
                return -1;
        }
    }
    if (release(racers, total, context) < 0 || examine_racers(racers, total, context, &rule) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (tally_check(sendings[i].tally, context, sendings[i].scope) < 0)
            return -1;
    return tally_check(rule.tally, context, scope);
}
