/* An effect that a probe has shown. A zero means something only while the probe still shows one that was made
 * before, and one that was made after: a page may have filled up, or the probe gone blind. */
#pragma once

#include "kontrak/runtime/gauge.h"

/* The gauge has just seen its intent's effect. */
void landmark_note(const struct gauge *gauge);
/* For a gauge that has just read zero. Inconclusive unless the probe shows both. */
int landmarks_confirm_zero(const struct gauge *gauge);
