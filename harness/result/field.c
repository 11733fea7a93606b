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
