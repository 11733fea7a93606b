/* What an operation's `idempotency` says of duplicates. */
#pragma once

#include "kontrak/data/value.h"

bool operation_has_key(const struct value *operation);
/* Whether its `replay` is an error, so that only one copy succeeds. */
bool operation_refuses_duplicates(const struct value *operation);
