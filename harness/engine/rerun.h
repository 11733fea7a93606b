/* The command that runs one finding again. */
#pragma once

#include "kontrak/engine/plan.h"
#include "kontrak/secrets/redact.h"

/* One line of POSIX shell, with no selection and no secret. `contract` is the result's. NULL if the plan came
 * from no command line. */
const char *rerun_start(struct arena *arena, const struct selection *selection, const struct secrets *secrets,
                        const json_t *contract);

/* That line, with the --only for this job. */
const char *rerun_command(struct arena *arena, const char *start, const struct job *job);
