/* A check that speaks of effects, and had no probe to count them with. */
#pragma once

#include "kontrak/model/finding.h"
#include "kontrak/model/subject.h"

/* Its pass stands under `trust_responses`. Otherwise it is inconclusive, in the same words for all of the
 * subject's checks, so that reports show it once. */
void no_probe_conclude(struct finding *finding, const struct value *contract, struct subject subject);
