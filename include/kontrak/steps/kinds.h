/* The verbs of the step language. */
#pragma once

#include "kontrak/script/step.h"

/* Ends in NULL. */
extern const struct step_kind *const step_kinds[];
