/* The bugs that the demo can be told to have. Each has a row in faults/. */
#pragma once

#include "kontrak/base/error.h"

#include <stdbool.h>

enum fault {
#define FAULT(id, name, check, does) FAULT_##id,
#include "faults/all.inc"
#undef FAULT
    FAULT_COUNT
};

/* `flags` has a place for each fault. An unknown name is an error. */
int demo_faults_turn_on(bool *flags, struct arena *arena, const char *const *names, size_t count,
                        struct error *err);
