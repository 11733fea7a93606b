/* How likely a secret is to stand in a text by chance. */
#pragma once

#include "kontrak/model/redact.h"

/* Whether other words and numbers may hold it, so that it is redacted only where it stands alone. */
bool secret_is_wordlike(struct bytes secret);
