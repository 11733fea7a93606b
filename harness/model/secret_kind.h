/* How likely a secret is to stand in a text by chance. */
#pragma once

#include "kontrak/model/redact.h"

/* Shorter secrets are never distinctive, and longer ones are never wordlike. */
enum { SECRET_LONG = 8 };

/* Whether other words and numbers may hold it, so that it is redacted only where it stands alone. */
bool secret_is_wordlike(struct bytes secret);
