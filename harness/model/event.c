#include "kontrak/model/event.h"

#include <string.h>

const struct value *event_fields(const struct value *event)
{
    const struct value *form = value_get(event, "form");

    return form ? form : value_get(event, "json");
}

double receiver_tolerance(const struct value *receiver)
{
    return value_seconds(value_get(receiver, "tolerance"));
}

bool receiver_states_tolerance(const struct value *receiver)
{
    static const char defaults[] = "scenarios/shapes/";
    const struct source *source = value_get(receiver, "tolerance")->place.source;

    return source && strncmp(source->path, defaults, strlen(defaults)) != 0;
}
