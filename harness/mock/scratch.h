/* A fresh HOME and TMPDIR for one run of a client. */
#pragma once

#include "kontrak/base/error.h"
#include "kontrak/model/client_run.h"
#include "kontrak/secrets/redact.h"

struct scratch {
    char *root;
    const char *home, *tmp;
};

/* The folders are removed with the arena, which must be freed inside a task. */
int scratch_make(struct scratch **out, struct arena *arena, struct error *err);

/* Sets the run's `leak` or `unsearched`, in `arena`. */
void scratch_search(struct client_run *run, struct arena *arena, const struct scratch *scratch,
                    const struct secrets *secrets);
