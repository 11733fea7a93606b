/* hook: NAME
 * Runs one of the contract's `hooks`, with the intent's ${ref}. */
#include "kontrak/runtime/hooks.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/script/source.h"

#include <string.h>

struct hook_step {
    struct step step;
    const char *name;
    const struct value *action;
};

static const struct step_key keys[] = {{"hook", "hook_name", "Runs one of hooks."}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    struct hook_step *hook = (struct hook_step *)step;
    const struct value *hooks = value_get(source->contract->root, "hooks");

    hook->name = source->argument->text;
    if (!(hook->action = value_get(hooks, hook->name)))
        step_refuse_name(source, source->argument, "one of the contract's hooks", hooks);
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct hook_step *hook = (const struct hook_step *)step;

    traits_poll(traits, hook->action, 1);
    /* Unless it names the intent, whatever came next would take the failure. */
    if (strcmp(hook->name, "fail_next") == 0)
        traits->runs_alone |=
            !action_names_intent(hook->action, step->intent->subject.section, traits->contract);
    else
        traits->runs_alone |= strcmp(hook->name, "drain") != 0;
}

/* The set-up goes first, or it might take the failure that is meant for the request. */
static int run_hook(struct case_run *run, const struct step *step)
{
    const struct hook_step *hook = (const struct hook_step *)step;
    struct exchange *exchange;
    struct actor *actor;

    if (intent_set_up(&actor, run, step->intent) < 0 ||
        hook_run(&exchange, &run->context, actor->intent, hook->name) < 0)
        return -1;
    run->awaits_failure |= strcmp(hook->name, "fail_next") == 0;
    history_add(&run->history, (struct move){.exchange = exchange});
    return 0;
}

const struct step_kind hook_kind = {.keys = keys,
                                    .size = sizeof(struct hook_step),
                                    .activity = "running a hook",
                                    .parse = parse,
                                    .traits = add_traits,
                                    .run = run_hook};
