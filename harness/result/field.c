#include "kontrak/result/field.h"

#include <string.h>

const char *field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

bool field_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(field_text(object, key), text) == 0;
}

double field_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

const char *check_key(struct arena *arena, const json_t *check)
{
    return arena_printf(arena, "%s@%s", field_text(check, "id"), field_text(check, "subject"));
}

const json_t *check_exchange(const json_t *result, const json_t *check)
{
    const json_t *evidence = json_object_get(check, "evidence"),
                 *exchanges = json_object_get(result, "exchanges");
    const json_t *decisive = json_object_get(check, "decisive");
    const json_t *id = json_array_get(evidence, decisive ? (size_t)json_integer_value(decisive)
                                                         : json_array_size(evidence) - 1);

    for (size_t low = 0, high = json_array_size(exchanges); id && low < high;) {
        size_t middle = low + (high - low) / 2;
        const json_t *exchange = json_array_get(exchanges, middle);

        if (json_equal(json_object_get(exchange, "id"), id))
            return exchange;
        if (field_number(exchange, "id") < json_number_value(id))
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}
