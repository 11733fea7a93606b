/* detain: WHAT (for built-in checks)
 * Calls the operation, and keeps its deliveries waiting for their responses:
 *   timeout        the sender must leave the first, and try again
 *   non-blocking   the operation must respond meanwhile
 *   after-commit   `read` must show meanwhile what each one tells */
#include "kontrak/runtime/early_read.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/script/source.h"

#include <math.h>

enum purpose { FOR_TIMEOUT, FOR_NON_BLOCKING, FOR_AFTER_COMMIT };

/* A hang-up and a response that come together may be noticed in either order. */
static const double simultaneous = 0.05;

struct detain_step {
    struct step step;
    enum purpose purpose;
};

static const struct step_key keys[] = {{"detain", "word", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    static const char *const words[] = {"timeout", "non-blocking", "after-commit", NULL};

    ((struct detain_step *)step)->purpose = (enum purpose)step_take_choice(source, "detain", words, 0);
    source->intent->is_made = true;
}

static void add_traits(struct traits *traits, const struct step *step)
{
    enum purpose purpose = ((const struct detain_step *)step)->purpose;

    listening_traits(traits, step, purpose == FOR_NON_BLOCKING ? 2 : 1);
    if (purpose == FOR_AFTER_COMMIT)
        traits_poll(traits, value_get(step->intent->subject.section, "read"), 3);
}

static void call_aside(void *listening)
{
    listening_call(listening);
}

static bool is_calling(const struct listening *listening)
{
    return listening->mailbox->awaits_id;
}

static void release_from(const struct listening *listening, size_t first)
{
    const struct history *deliveries = &listening->mailbox->deliveries;

    for (size_t i = first; i < deliveries->count; i++)
        inbox_release(listening->mailbox->inbox, deliveries->moves[i].exchange);
}

/* Later attempts get a 200 at once. */
static void stop_holding(const struct listening *listening)
{
    static struct mock_response accept = {.kind = MOCK_OK};

    listening->mailbox->responses = (struct mock_responses){&accept, 1};
}

/* While the operation is called aside: until a delivery has come and `seconds` have passed, or the call ends.
 */
static void hold_during_call(const struct listening *listening, double seconds)
{
    const struct history *deliveries = &listening->mailbox->deliveries;

    while (is_calling(listening) &&
           listening_wait(listening, deliveries->count ? deliveries->moves[0].started + seconds : INFINITY))
        continue;
}

static int judge_timeout(const struct listening *listening, const struct exchange *held, double allowed)
{
    struct case_run *run = listening->run;
    struct finding *finding = &run->context.finding;
    size_t most = value_size(value_at(run->context.run->contract, "sender.retry.max_attempts"));
    bool has_left = held->finished > 0 && held->status == 0;
    bool has_retried = has_left && (most == 1 || listening_await_attempts(listening, 2, held->finished));

    if (listening_record(listening, true) < 0)
        return -1;
    if (has_retried)
        return 0;
    if (run->history.is_cut_short)
        return finding_unsure(finding, "limits.max_wait ended the wait before its time was up");
    finding_cite(finding, listening->mailbox->deliveries.moves[0].exchange);
    if (has_left) {
        finding_compare(finding, "a second attempt", "none within sender.retry.within");
        return finding_fail(finding, "the event did not come again after its attempt timed out");
    }
    finding_compare(
        finding, arena_printf(finding->arena, "a hang-up within %s", duration_text(finding->arena, allowed)),
        "none");
    return finding_fail(finding, "the sender kept waiting on an attempt that got no response");
}

static int hold_for_timeout(struct listening *listening, struct task_group *calling)
{
    struct case_run *run = listening->run;
    const struct history *deliveries = &listening->mailbox->deliveries;
    double allowed = 2 * value_seconds(value_at(run->context.run->contract, "sender.timeout"));
    double seconds = fmin(allowed, run->context.run->limits.max_wait);

    task_spawn(calling, call_aside, listening);
    hold_during_call(listening, seconds);
    if (!is_calling(listening) && (!listening->response || listening_await_event(listening) < 0))
        return -1;
    if (deliveries->count == 0)
        return case_interrupted(&run->context);

    const struct exchange *held = deliveries->moves[0].exchange;

    /* A sender with one worker would spend a timeout on each other event before the retry. */
    stop_holding(listening);
    release_from(listening, 1);
    while (held->finished == 0 && listening_wait(listening, held->started + seconds))
        continue;
    run->history.is_cut_short |= held->finished == 0 && seconds < allowed;
    release_from(listening, 0);
    task_group_wait(calling, 0);
    if (!listening->response || listening_await_event(listening) < 0)
        return -1;
    if (deliveries->moves[0].exchange != held)
        return finding_unsure(&run->context.finding, "the delivery that was held was about another resource");
    return judge_timeout(listening, held, allowed);
}

static double time_taken(const struct exchange *exchange)
{
    return exchange->finished - exchange->started;
}

static int judge_blocking(const struct listening *listening, double usual)
{
    struct finding *finding = &listening->run->context.finding;
    const struct exchange *response = listening->response;

    FOR_EVIDENCE (move, &listening->mailbox->deliveries) {
        const struct exchange *held = move->exchange;

        if (held->started > response->finished || held->finished == 0)
            continue;
        finding_cite(finding, move->exchange);
        if (time_taken(response) > usual + time_taken(held) / 2) {
            finding_compare(finding, "a response while the delivery is held",
                            arena_printf(finding->arena,
                                         "one after %.1f s, and after %.1f s when nothing is held",
                                         time_taken(response), usual));
            return finding_fail(finding, "the operation responded only once its delivery had ended");
        }
        if (held->finished < response->finished)
            return finding_unsure(
                finding, "the sender left its delivery sooner than the operation responds in any case");
    }
    return 0;
}

/* How long the operation takes when its deliveries are answered at once. */
static int time_plain_call(double *out, struct case_run *run, const struct intent_plan *plan)
{
    struct actor *actor;

    if (intent_make_another(&actor, run, &run->context, plan, false) < 0)
        return -1;

    struct listening plain = listening_open(run, actor, (struct mock_responses){0});

    stop_holding(&plain);
    if (listening_call(&plain) < 0)
        return -1;
    *out = time_taken(plain.response);
    return 0;
}

static int hold_for_response(struct listening *listening, struct task_group *calling, double usual)
{
    struct case_context *context = &listening->run->context;
    const struct limits *limits = &context->run->limits;

    task_spawn(calling, call_aside, listening);
    hold_during_call(listening, fmin(2 * usual + fmax(limits->settle, 1), limits->timeout / 2));
    if (is_calling(listening)) {
        stop_holding(listening);
        release_from(listening, 0);
    }
    task_group_wait(calling, 0);
    if (!listening->response || case_sleep(context, simultaneous) < 0 ||
        listening_await_event(listening) < 0 || listening_record(listening, false) < 0)
        return -1;
    return judge_blocking(listening, usual);
}

static int hold_for_reads(struct listening *listening, struct task_group *calling)
{
    task_spawn(calling, call_aside, listening);
    return early_reads_play(listening);
}

static int run_detain(struct case_run *run, const struct step *step)
{
    static struct mock_response stall = {.kind = MOCK_STALL};
    enum purpose purpose = ((const struct detain_step *)step)->purpose;
    struct task_group calling = {0};
    struct actor *actor;
    double usual = 0;
    int rc;

    if (intent_set_up(&actor, run, step->intent) < 0 || inbox_subscribe(&run->context) < 0 ||
        (purpose == FOR_NON_BLOCKING && time_plain_call(&usual, run, step->intent) < 0))
        return -1;

    struct listening listening = listening_open(run, actor, (struct mock_responses){&stall, 1});

    if (purpose == FOR_TIMEOUT)
        rc = hold_for_timeout(&listening, &calling);
    else if (purpose == FOR_NON_BLOCKING)
        rc = hold_for_response(&listening, &calling, usual);
    else
        rc = hold_for_reads(&listening, &calling);
    stop_holding(&listening);
    release_from(&listening, 0);
    task_group_wait(&calling, 0);
    return rc;
}

const struct step_kind detain_kind = {.keys = keys,
                                      .size = sizeof(struct detain_step),
                                      .activity = "holding a delivery",
                                      .parse = parse,
                                      .traits = add_traits,
                                      .run = run_detain};
