#include "faults.h"

#include "kontrak/base/suggest.h"
#include "kontrak/demo/demo.h"

#include <string.h>

const struct demo_fault demo_faults[] = {
#define FAULT(id, name, check, does) [FAULT_##id] = {name, check, does},
#include "faults/all.inc"
#undef FAULT
    [FAULT_COUNT] = {0},
};

static int turn_on(bool *flags, struct arena *arena, const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};

    for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
        if (strcmp(name, demo_faults[fault].name) == 0) {
            flags[fault] = true;
            return 0;
        }
        suggestion_offer(&suggestion, demo_faults[fault].name);
    }
    return error_set(err, "unknown fault \"%s\"%s", name, suggestion_hint(arena, &suggestion));
}

int demo_faults_turn_on(bool *flags, struct arena *arena, const char *const *names, size_t count,
                        struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (turn_on(flags, arena, names[i], err) < 0)
            return -1;
    return 0;
}
