/* What comes of holding a value against a matcher or a schema. */
#pragma once

#include "kontrak/data/value.h"

/* MATCH_UNKNOWN: it could not be worked out, which is neither a pass nor a failure. */
enum match { MATCH_NO, MATCH_YES, MATCH_UNKNOWN };
