/* client: the runs of a client, by one of the rules in the table below. */
#include "judges.h"

#include "kontrak/base/clock.h"
#include "kontrak/model/response.h"

#include <math.h>
#include <string.h>

struct trial {
    const struct client_run *run;
    struct exchange *execution;
    struct exchange **attempts, **token_requests;
    size_t attempt_count, token_request_count;
};

struct trials {
    const struct judge_input *input;
    struct finding *finding;
    struct arena *arena;
    struct trial *items;
    size_t count;
    bool has_retry;
};

#define FOR_TRIALS(each, trials)                                                                             \
    for (const struct trial *(each) = (trials)->items; (each) < (trials)->items + (trials)->count; (each)++)

static void gather(struct trials *trials)
{
    struct trial trial = {0};

    FOR_EVIDENCE (move, trials->input->history) {
        if (move->run && trial.attempt_count > 0) {
            trial.run = move->run;
            trial.execution = move->exchange;
            trials->has_retry |= trial.attempt_count > 1;
            ARENA_PUSH(trials->arena, trials->items, trials->count, trial);
            trial = (struct trial){0};
        } else if (move->exchange->role == ROLE_ARRIVAL) {
            ARENA_PUSH(trials->arena, trial.attempts, trial.attempt_count, move->exchange);
        } else if (move->exchange->role == ROLE_TOKEN) {
            ARENA_PUSH(trials->arena, trial.token_requests, trial.token_request_count, move->exchange);
        }
    }
}

/* What the attempt at that index met. */
static const char *fault_at(const struct trials *trials, const struct trial *trial, size_t index)
{
    int status = trial->attempts[index]->status;

    if (index + 1 == trial->run->stalled_attempt)
        return trial->run->stalled_in_body ? "a response that stalled in its body" : "a timeout";
    if (status == 0)
        return "a dropped connection";
    return status < 400 ? "a success" : arena_printf(trials->arena, "a %d", status);
}

static const char *last_fault(const struct trials *trials, const struct trial *trial)
{
    return fault_at(trials, trial, trial->attempt_count - 1);
}

/* Puts the run first in the evidence. */
static int blame(const struct trials *trials, const struct trial *trial, const char *expected,
                 const char *actual, const char *message)
{
    for (size_t i = 0; i < trial->attempt_count; i++)
        finding_cite(trials->finding, trial->attempts[i]);
    finding_cite(trials->finding, trial->execution);
    finding_compare(trials->finding, expected, actual);
    return finding_fail(trials->finding, "%s (run %zu)", message, trial->run->number);
}

static int cut_short(const struct trials *trials)
{
    return finding_unsure(trials->finding, "limits.max_wait ended a run before the client was done");
}

static int without_retry(const struct trials *trials)
{
    return trials->input->history->is_cut_short ? cut_short(trials)
                                                : finding_skip(trials->finding, "it makes no retry");
}

static int judge_key(const struct trials *trials)
{
    FOR_TRIALS (trial, trials) {
        const char *key = trial->attempts[0]->key;

        if (!key || !*key) {
            trials->finding->fix = "Send a random key with each call. If it has one, set client.key to where "
                                   "it is; if it needs none, set client.key to false.";
            return blame(trials, trial, "a key", "none", "the call has no idempotency key");
        }
        for (size_t i = 1; i < trial->attempt_count; i++) {
            const char *again = trial->attempts[i]->key;

            if (!again || strcmp(again, key) != 0)
                return blame(trials, trial, key, again ? again : "none",
                             arena_printf(trials->arena, "after %s, attempt %zu has %s",
                                          fault_at(trials, trial, i - 1), i + 1,
                                          again ? "another key" : "no key"));
        }
        for (const struct trial *earlier = trials->items; earlier < trial; earlier++) {
            if (strcmp(earlier->attempts[0]->key, key) == 0) {
                trials->finding->fix =
                    "Make a new random key for each business call. If the key comes from a business id, pass "
                    "the client ${ref} as that id, so that each run is another call.";
                finding_cite(trials->finding, earlier->attempts[0]);
                return blame(trials, trial, "a new key for each call", key, "two calls have the same key");
            }
        }
    }
    return 0;
}

/* A token that travels in the body is replaced when it is refused, so it is left out. */
static struct bytes body_less_tokens(const struct trials *trials, const struct trial *trial, size_t index)
{
    struct bytes body = trial->attempts[index]->request.body;

    for (size_t i = 0; i < trial->token_request_count && body.length > 0; i++) {
        const char *token = value_text(value_get(exchange_json(trial->token_requests[i]), "access_token"));
        const char *found = token ? memmem(body.data, body.length, token, strlen(token)) : NULL;

        if (found) {
            char *copy = arena_copy(trials->arena, body.data, body.length);

            memset(copy + (found - body.data), '*', strlen(token));
            body.data = copy;
        }
    }
    return body;
}

static int judge_same_body(const struct trials *trials)
{
    FOR_TRIALS (trial, trials)
        for (size_t i = 1; i < trial->attempt_count; i++)
            if (!bytes_equal(body_less_tokens(trials, trial, i), body_less_tokens(trials, trial, 0)))
                return blame(trials, trial, NULL, NULL,
                             arena_printf(trials->arena,
                                          "after %s, the body of attempt %zu is not that of the first",
                                          fault_at(trials, trial, i - 1), i + 1));
    return trials->has_retry ? 0 : without_retry(trials);
}

static int judge_retries(const struct trials *trials)
{
    FOR_TRIALS (trial, trials)
        if (!trial->run->has_succeeded && trial->run->ending != ENDING_CUT_SHORT)
            return blame(
                trials, trial, "a second attempt", "none",
                arena_printf(trials->arena, "it did not try again after %s", last_fault(trials, trial)));
    FOR_TRIALS (trial, trials)
        if (!trial->run->has_succeeded)
            return cut_short(trials);
    return 0;
}

/* The attempts that it may make: up to the first refusal, and one more for new credentials. */
static size_t attempts_allowed(const struct trial *trial)
{
    for (size_t i = 0; i < trial->attempt_count; i++)
        if (trial->attempts[i]->status / 100 == 4)
            return trial->attempts[i]->status == 401 ? i + 2 : i + 1;
    return trial->attempt_count;
}

static int judge_no_blind_retry(const struct trials *trials)
{
    FOR_TRIALS (trial, trials) {
        size_t allowed = attempts_allowed(trial);
        const char *message = "it repeated the call more than once after a 401";

        if (trial->attempt_count <= allowed)
            continue;
        if (trial->attempts[allowed - 1]->status != 401)
            message = arena_printf(trials->arena, "it repeated the call after %s",
                                   fault_at(trials, trial, allowed - 1));
        return blame(trials, trial, arena_printf(trials->arena, "no attempt after number %zu", allowed),
                     arena_printf(trials->arena, "%zu attempts", trial->attempt_count), message);
    }
    FOR_TRIALS (trial, trials)
        if (trial->run->ending == ENDING_TOO_LATE)
            return finding_unsure(
                trials->finding,
                "after %s it was still running at the end of retry.within, so it may yet repeat the call",
                last_fault(trials, trial));
    return trials->input->history->is_cut_short ? cut_short(trials) : 0;
}

static int check_patience(const struct trials *trials, const struct trial *trial, struct exchange *refusal,
                          const struct exchange *next)
{
    double asked, waited = next->started - refusal->finished;

    if (!response_retry_after(&asked, refusal) || waited >= asked - EARLINESS_ALLOWED)
        return 0;
    const struct header *header = refusal->response.headers;

    while (strcasecmp(header->name, "Retry-After") != 0)
        header++;
    finding_cite(trials->finding, refusal);
    return blame(trials, trial, arena_printf(trials->arena, "a wait of %.0f ms", asked * 1e3),
                 arena_printf(trials->arena, "%.0f ms", waited * 1e3),
                 arena_printf(trials->arena, "it came back too soon after a %d with \"%s: %s\"%s",
                              refusal->status, header->name, header->value,
                              trial->run->is_east_of_utc ? ", in a time zone east of UTC" : ""));
}

static int judge_retry_after(const struct trials *trials)
{
    FOR_TRIALS (trial, trials)
        for (size_t i = 1; i < trial->attempt_count; i++)
            if (check_patience(trials, trial, trial->attempts[i - 1], trial->attempts[i]) < 0)
                return -1;
    FOR_TRIALS (trial, trials)
        if (trial->attempt_count == 1 && trial->run->ending == ENDING_CUT_SHORT)
            return cut_short(trials);
    return trials->has_retry ? 0 : without_retry(trials);
}

static int check_bounds(const struct trials *trials, const struct trial *trial)
{
    const struct value *retry = trials->input->retry;
    const char *within = duration_text(trials->arena, value_seconds(value_get(retry, "within")));
    const char *outage = trial->run->outage;

    if (!outage)
        outage = arena_printf(trials->arena, "endless %ds", trial->attempts[0]->status);
    const char *message = arena_printf(trials->arena, "it did not stop under %s", outage);

    if (trial->run->ending == ENDING_TOO_MANY_ATTEMPTS)
        return blame(
            trials, trial,
            arena_printf(trials->arena, "at most %zu attempts", value_size(value_get(retry, "max_attempts"))),
            arena_printf(trials->arena, "%zu, and then kontrak ended it", trial->attempt_count), message);
    if (trial->run->ending == ENDING_TOO_LATE)
        return blame(trials, trial, arena_printf(trials->arena, "an exit within %s", within),
                     "it was still running", message);
    return 0;
}

static int judge_bounded(const struct trials *trials)
{
    FOR_TRIALS (trial, trials)
        if (check_bounds(trials, trial) < 0)
            return -1;
    return trials->input->history->is_cut_short ? cut_short(trials) : 0;
}

static bool is_asked_to_wait_long(const struct trial *trial)
{
    double asked;

    return response_retry_after(&asked, trial->attempts[0]);
}

/* Under a value that means nothing, a client that retries is timed, and one that does not must have ended. */
static int judge_odd_retry_after(const struct trials *trials)
{
    struct history timed = {.arena = trials->arena};
    struct judge_input input = *trials->input;

    FOR_TRIALS (trial, trials) {
        if ((is_asked_to_wait_long(trial) || trial->attempt_count == 1) && check_bounds(trials, trial) < 0)
            finding_add_broken(trials->finding, trial->run->play, trials->finding->message);
        if (is_asked_to_wait_long(trial))
            continue;
        const char *ref = trial->execution->label;

        for (size_t i = 0; i < trial->attempt_count; i++)
            history_add(&timed, (struct move){.exchange = trial->attempts[i], .ref = ref});
        history_add(&timed, (struct move){.exchange = trial->execution, .ref = ref, .run = trial->run});
    }
    bool has_overstayed = trials->finding->verdict == VERDICT_FAIL;
    struct finding waits = finding_new(trials->arena);

    if (input.history->is_cut_short)
        return has_overstayed ? -1 : cut_short(trials);
    input.finding = &waits;
    input.history = &timed;
    input.rule = value_string(trials->arena, "backoff");
    judge_gaps(&input);
    if (!has_overstayed && waits.verdict > VERDICT_PASS)
        finding_copy(trials->finding, &waits);
    for (size_t i = 0; i < waits.broken_count; i++)
        finding_add_broken(trials->finding, waits.broken[i].name, waits.broken[i].message);
    return trials->finding->verdict == VERDICT_PASS ? 0 : -1;
}

static int judge_exit_status(const struct trials *trials)
{
    bool saw_success = false, saw_failure = false;

    FOR_TRIALS (trial, trials) {
        const struct client_run *run = trial->run;

        /* The head of a success is enough for a client that needs nothing of its body. */
        if (run->ending != ENDING_EXITED || (run->stalled_in_body && !run->has_succeeded))
            continue;

        const char *status = arena_printf(trials->arena, "%d", run->exit_status);

        if (run->has_succeeded && run->exit_status != 0) {
            trials->finding->fix = "Exit with 0 once the call has succeeded. If the client needs more of the "
                                   "response than an id, give that in client.success.";
            return blame(trials, trial, "exit status 0", status,
                         "the call succeeded, but the exit status says that it failed");
        }
        if (!run->has_succeeded && run->exit_status == 0)
            return blame(trials, trial, "an exit status other than 0", status,
                         arena_printf(trials->arena,
                                      "the call failed with %s, but the exit status says that it succeeded",
                                      last_fault(trials, trial)));
        saw_success |= run->has_succeeded;
        saw_failure |= !run->has_succeeded;
    }
    if (saw_success && saw_failure)
        return 0;
    return finding_unsure(trials->finding, "it never exited by itself after a %s",
                          saw_success ? "failure" : "success");
}

static int judge_timeout(const struct trials *trials)
{
    double limit = 2 * value_seconds(value_get(trials->input->section, "timeout"));

    FOR_TRIALS (trial, trials) {
        size_t number = trial->run->stalled_attempt;

        if (number == 0)
            continue;
        const struct exchange *stalled = trial->attempts[number - 1];
        double left = stalled->finished;

        if (number < trial->attempt_count)
            left = fmin(left, trial->attempts[number]->started);
        if (left - stalled->started > limit)
            return blame(
                trials, trial,
                arena_printf(trials->arena, "it leaves within %s", duration_text(trials->arena, limit)),
                "it was still waiting",
                arena_printf(trials->arena, "it did not leave attempt %zu, %s", number,
                             trial->run->stalled_in_body ? "whose response stalled in its body"
                                                         : "which got no response"));
        if (trial->run->ending == ENDING_CUT_SHORT && left >= trial->execution->finished)
            return cut_short(trials);
    }
    return 0;
}

static int judge_request_id(const struct trials *trials)
{
    bool gave_up = false;

    FOR_TRIALS (trial, trials) {
        const struct client_run *run = trial->run;

        if (run->ending != ENDING_EXITED || run->has_succeeded || !run->request_id)
            continue;
        if (!run->printed_request_id)
            return blame(trials, trial, run->request_id, "not on either stream",
                         arena_printf(trials->arena,
                                      "it gave up after %s without printing the last request id",
                                      last_fault(trials, trial)));
        gave_up = true;
    }
    return gave_up ? 0
                   : finding_unsure(trials->finding, "it never gave up on a response that had a request id");
}

static int judge_no_secret_leak(const struct trials *trials)
{
    bool had_secret = false;

    FOR_TRIALS (trial, trials)
        had_secret |= trial->run->had_secret;
    if (!had_secret) {
        trials->finding->missing = "client.env";
        return finding_skip(trials->finding,
                            "it was given no secret to leak; pass it ${secret} in client.env");
    }
    FOR_TRIALS (trial, trials)
        if (trial->run->leak)
            return blame(trials, trial, NULL, NULL,
                         arena_printf(trials->arena, "after %s, its secret or a token is in %s",
                                      fault_at(trials, trial, 0), trial->run->leak));
    FOR_TRIALS (trial, trials)
        if (trial->run->unsearched)
            return finding_unsure(trials->finding, "%s is too large to search, or cannot be read",
                                  trial->run->unsearched);
    return trials->input->history->is_cut_short ? cut_short(trials) : 0;
}

static int judge_token_refresh(const struct trials *trials)
{
    FOR_TRIALS (trial, trials) {
        const char *failing = "it did not ask for a new token after a 401";

        for (size_t i = 0; i < trial->token_request_count; i++) {
            if (trial->token_requests[i]->status != 429)
                continue;
            bool came_back = i + 1 < trial->token_request_count;

            if (came_back &&
                check_patience(trials, trial, trial->token_requests[i], trial->token_requests[i + 1]) < 0)
                return -1;
            failing = came_back ? "it got a new token after a 401, but did not use it"
                                : "it did not ask again after a 429 from the token endpoint";
        }
        if (!trial->run->has_succeeded)
            return trial->run->ending == ENDING_CUT_SHORT ? cut_short(trials)
                                                          : blame(trials, trial, NULL, NULL, failing);
    }
    return 0;
}

static const struct {
    const char *name;
    int (*apply)(const struct trials *trials);
} rules[] = {
    {"key", judge_key},
    {"same-body", judge_same_body},
    {"retries", judge_retries},
    {"no-blind-retry", judge_no_blind_retry},
    {"retry-after", judge_retry_after},
    {"odd-retry-after", judge_odd_retry_after},
    {"bounded", judge_bounded},
    {"exit-status", judge_exit_status},
    {"timeout", judge_timeout},
    {"request-id", judge_request_id},
    {"no-secret-leak", judge_no_secret_leak},
    {"token-refresh", judge_token_refresh},
};

/* A rule stops at the first run that breaks it, so each is put to it alone. */
static void list_broken_runs(const struct trials *trials, int (*apply)(const struct trials *trials))
{
    for (size_t i = 0; i < trials->count; i++) {
        struct finding finding = finding_new(trials->arena);
        struct trials one = *trials;

        one.finding = &finding;
        one.items += i;
        one.count = 1;
        if (apply(&one) < 0 && finding.verdict == VERDICT_FAIL)
            finding_add_broken(trials->finding, one.items->run->play, finding.message);
    }
}

static int apply_rule(const struct trials *trials)
{
    if (trials->count == 0)
        return finding_unsure(trials->finding, "the client made no call");
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (!value_is_text(trials->input->rule, rules[i].name))
            continue;
        int rc = rules[i].apply(trials);

        /* No single run shows whether it backs off. */
        if (trials->finding->verdict == VERDICT_FAIL && rules[i].apply != judge_odd_retry_after)
            list_broken_runs(trials, rules[i].apply);
        return rc;
    }
    return finding_unsure(trials->finding, "the check names no known rule for a client");
}

int judge_client(struct judge_input *input)
{
    struct trials trials = {.input = input, .finding = input->finding, .arena = arena_new()};

    gather(&trials);
    int rc = apply_rule(&trials);

    arena_free(trials.arena);
    return rc;
}
