/* disturb: DEPENDENCY.ROUTE (for built-in checks)
 * Sends the subject's request, or delivers its last event, while the route's calls get the responses in
 * `respond`. It then acts as a good caller, and sets ${owed}: 1 after a success, and 0 after a lasting 5xx.
 * After a refusal, which it judges itself, the case is over.
 *
 * `meanwhile` is duplicates, hang-up or crash, for which the first call is held; or watch, with no retry. */
#include "kontrak/runtime/disturbance.h"
#include "kontrak/runtime/recovery.h"
#include "kontrak/script/dependency.h"

#include <math.h>

struct disturb_step {
    struct step step;
    struct fault fault;
    bool is_of_receiver;
};

static const struct step_key keys[] = {
    {"disturb", "route_name", NULL}, {"respond", "stub_responses", NULL}, {"meanwhile", "word", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    static const char *const words[] = {"nothing", "duplicates", "hang-up", "crash", "watch", NULL};
    struct disturb_step *disturb = (struct disturb_step *)step;
    struct fault *fault = &disturb->fault;
    struct error err = {0};

    fault->route = step_find_route(source, source->argument);
    if (mock_responses_parse(&fault->responses, source->arena, step_take(source, "respond"), MOCK_ANY, &err) <
        0)
        step_refuse_at(source, err.place, "%s", err.cause);
    fault->meanwhile = (enum meanwhile)step_take_choice(source, "meanwhile", words, MEANWHILE_NOTHING);
    disturb->is_of_receiver = step_bind_caller(source);
    step_declare(source, "owed");
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct disturb_step *disturb = (const struct disturb_step *)step;
    const struct value *contract = traits->contract->root, *section = step->intent->subject.section;
    double copies = disturb->fault.meanwhile == MEANWHILE_WATCH ? 1 : 2;

    if (disturb->fault.meanwhile == MEANWHILE_DUPLICATES)
        copies += ceil(overlap_hold(contract, disturb->fault.route) / DUPLICATE_INTERVAL);
    if (disturb->fault.meanwhile == MEANWHILE_CRASH) {
        traits_poll(traits, value_at(contract, "hooks.crash"), 1);
        traits->runs_alone = true;
    }
    traits_caller(traits, step->intent, disturb->is_of_receiver, copies);
    traits_poll(traits, value_at(contract, "hooks.drain"), 2);
    if (value_get(section, "failed"))
        traits_poll(traits, value_get(section, "read"), 1);
    traits->keeps_time = true;
}

static int run_disturb(struct case_run *run, const struct step *step)
{
    const struct disturb_step *disturb = (const struct disturb_step *)step;
    struct caller caller;
    struct reply first;
    enum recovery ending;

    if (caller_begin(&caller, run, step->intent, disturb->is_of_receiver) < 0 ||
        disturbance_play(&first, &caller, &disturb->fault) < 0)
        return -1;
    if (disturb->fault.meanwhile == MEANWHILE_WATCH)
        return 0;
    if (caller_recover(&ending, &caller, first, disturb->fault.meanwhile == MEANWHILE_CRASH) < 0)
        return -1;
    intent_set(run->captures, "owed", value_integer(run->context.arena, ending == RECOVERY_SUCCESS));
    return ending == RECOVERY_REFUSAL ? -1 : 0;
}

const struct step_kind disturb_kind = {.keys = keys,
                                       .size = sizeof(struct disturb_step),
                                       .activity = "faulting a dependency",
                                       .parse = parse,
                                       .traits = add_traits,
                                       .run = run_disturb};
