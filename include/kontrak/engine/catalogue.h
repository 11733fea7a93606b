/* The checks that are compiled in, from scenarios/checks/, and the checklists. */
#pragma once

#include "kontrak/data/value.h"

struct catalogue {
    struct value *checks;     /* a list, in the order of reports */
    struct value *recordings; /* a map, by id: traffic that several checks share */
    const struct value *checklist, *signals;
};

int catalogue_load(struct catalogue *out, struct arena *arena, struct error *err);

/* NULL if the list has no check with that id. */
const struct value *check_named(const struct value *checks, const char *id);
const char *check_id(const struct value *check);
