/* Sends the request of a curl draft a few times, to learn what the command cannot tell. */
#pragma once

#include "kontrak/draft/curl.h"

struct trial;

/* Sends nothing. It puts the draft's settings into this process's environment. */
int trial_new(struct trial **out, struct arena *arena, const struct curl_draft *curl, struct error *err);

/* What it is about to send, and afterwards what it left on the target. Each is lines of text. */
const char *trial_plan(const struct trial *trial);
const char *trial_left_behind(const struct trial *trial);

/* Fails if the request does. */
int trial_run(struct observed *out, struct trial *trial, struct error *err);
