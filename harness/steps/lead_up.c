/* lead_up: STATE (for built-in checks)
 * Delivers the events before that state, in order, and waits until they show. Effects then count from there.
 *   not_there_yet   where only the state can show an effect, it must not be the last one by then */
#include "kontrak/runtime/events.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/script/source.h"

struct lead_up_step {
    struct step step;
    size_t rank;
    struct probes awaited;
    bool needs_room;
};

static const struct step_key keys[] = {{"lead_up", "word", NULL}, {"not_there_yet", "boolean", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    struct lead_up_step *lead_up = (struct lead_up_step *)step;

    step_bind_receiver(source);
    step_note_delivery(source);
    lead_up->rank = step_find_state(source, source->argument);
    lead_up->awaited = probes_of_state(source->arena, source->contract);
    lead_up->needs_room = step_take_flag(source, "not_there_yet") && source->intent->event_effects.count == 0;
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct lead_up_step *lead_up = (const struct lead_up_step *)step;

    traits_events(traits, (double)lead_up->rank);
    traits_probes(traits, lead_up->awaited);
    traits_probes(traits, step->intent->event_effects);
}

static int run_lead_up(struct case_run *run, const struct step *step)
{
    const struct lead_up_step *lead_up = (const struct lead_up_step *)step;
    struct actor *actor;

    if (intent_set_up(&actor, run, step->intent) < 0 || events_lead_up(run, actor, lead_up->rank) < 0)
        return -1;
    return lead_up->needs_room ? events_require_room(run, actor) : 0;
}

const struct step_kind lead_up_kind = {.keys = keys,
                                       .size = sizeof(struct lead_up_step),
                                       .activity = "delivering events",
                                       .parse = parse,
                                       .traits = add_traits,
                                       .run = run_lead_up};
