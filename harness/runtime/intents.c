#include "kontrak/runtime/intents.h"

#include "kontrak/runtime/gauge.h"

static int set_up(struct case_context *context, struct actor *actor)
{
    if (actor->is_set_up)
        return 0;
    actor->is_set_up = true;
    return actions_run(context, actor->intent, value_get(actor->plan->subject.section, "setup"));
}

static void alter_last_character(struct intent *intent)
{
    struct bytes key = value_bytes(intent_get(intent, "key"));
    char *near = arena_copy(intent->arena, key.data, key.length);

    if (key.length > 0)
        near[key.length - 1] = near[key.length - 1] == '7' ? '8' : '7';
    intent_set(intent, "key", value_string(intent->arena, near));
}

static int borrow(struct case_run *run, struct actor *actor, const struct intent_plan *lender,
                  const char *name)
{
    struct actor *other;

    if (!lender)
        return 0;
    if (intent_begin(&other, run, lender) < 0)
        return -1;
    intent_set(actor->intent, name, intent_get(other->intent, name));
    return 0;
}

static bool baseline_needs_setup(const struct case_run *run, const struct intent_plan *plan)
{
    FOR_PROBES (probe, plan->effects)
        if (plan->counts_effects &&
            action_needs_setup(probe->request, plan->subject.section, run->script->traits.contract))
            return true;
    return false;
}

static int make(struct actor **out, struct case_run *run, const struct intent_plan *plan, bool sets_up)
{
    struct actor *actor = *out = run->actors[plan->number] = actor_blank(run, plan);

    if (borrow(run, actor, plan->ref_of, "ref") < 0 || borrow(run, actor, plan->key_of, "key") < 0)
        return -1;
    /* Or a call that comes before the response would seem to be nobody's. */
    actor_mark_calls(actor);
    if (plan->has_near_key)
        alter_last_character(actor->intent);
    if ((sets_up || baseline_needs_setup(run, plan)) && set_up(&run->context, actor) < 0)
        return -1;
    if (plan->counts_effects && gauges_take_baselines(run, &run->context, actor, plan->effects) < 0)
        return -1;
    /* A delivery takes its own. */
    if (plan->counts_event_effects && !plan->begins_with_event)
        return gauges_take_baselines(run, &run->context, actor, plan->event_effects);
    return 0;
}

int intent_begin(struct actor **out, struct case_run *run, const struct intent_plan *plan)
{
    *out = run->actors[plan->number];
    return *out ? 0 : make(out, run, plan, false);
}

int intent_set_up(struct actor **out, struct case_run *run, const struct intent_plan *plan)
{
    *out = run->actors[plan->number];
    return *out ? set_up(&run->context, *out) : make(out, run, plan, true);
}

int intent_make_another(struct actor **out, struct case_run *run, struct case_context *context,
                        const struct intent_plan *plan, bool counts)
{
    *out = actor_blank(run, plan);
    if (set_up(context, *out) < 0)
        return -1;
    return counts ? gauges_take_baselines(run, context, *out, plan->effects) : 0;
}
