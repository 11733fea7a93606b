#include "kontrak/script/dependency.h"

#include "kontrak/model/dependency.h"
#include "kontrak/model/event.h"

const char *step_find_route(struct step_source *source, const struct value *name)
{
    if (!dependency_route(source->contract->root, name->text))
        step_refuse_name(source, name, "a route of the dependencies, as DEPENDENCY.ROUTE",
                         dependency_routes(source->arena, source->contract->root));
    return name->text;
}

bool step_bind_caller(struct step_source *source)
{
    if (source->the_case->script->subject.section != value_get(source->contract->root, "receiver")) {
        source->intent->is_made = true;
        return false;
    }
    step_bind_receiver(source);
    step_note_delivery(source);
    return true;
}

void traits_caller(struct traits *traits, const struct intent_plan *intent, bool is_of_receiver,
                   double copies)
{
    traits->meets_dependencies = true;
    if (!is_of_receiver) {
        traits_calls(traits, intent->subject.section, copies);
        return;
    }
    traits_events(traits, (double)receiver_state_count(traits->contract->root) - 1 + copies);
    traits->polled += copies;
    traits_poll(traits, value_at(traits->contract->root, "receiver.state"), 1);
    traits_probes(traits, intent->event_effects);
}
