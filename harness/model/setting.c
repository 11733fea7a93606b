#include "kontrak/model/setting.h"

#include <string.h>

/* A default has its place in the shape that gives it. */
bool setting_is_stated(const struct value *setting)
{
    static const char shapes[] = "scenarios/shapes/";

    return !setting->place.source || strncmp(setting->place.source->path, shapes, strlen(shapes)) != 0;
}
