#include "kontrak/model/event.h"

double receiver_tolerance(const struct value *receiver)
{
    return value_seconds(value_get(receiver, "tolerance"));
}
