/* How likely a secret is to stand in a text by chance. */
#pragma once

#include "kontrak/secrets/redact.h"

/* Whether other words and numbers may hold it, so that it is redacted only where it stands alone. */
bool secret_is_wordlike(struct bytes secret);

/* Whether it means the same wherever it appears: not if it is short, a plain word, a number or a time. */
bool secret_is_telling(struct bytes value);

/* Whether it is telling and no phrase, as a key or a token is and "requires_action" is not. */
bool secret_looks_random(struct bytes value);
