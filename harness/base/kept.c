#include "kontrak/base/kept.h"

static void release(void *json)
{
    json_decref(json);
}

json_t *json_kept(struct arena *arena, json_t *json)
{
    arena_defer(arena, release, must_have(json));
    return json;
}
