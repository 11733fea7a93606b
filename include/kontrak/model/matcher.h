/* A matcher is a plain value, which must be equal, or a mapping of operators, which must all hold. */
#pragma once

#include "kontrak/data/matcher.h"

enum subject_kind {
    SUBJECT_JSON,
    SUBJECT_TEXT,    /* a header or a body, which stands for a number or a boolean that it spells */
    SUBJECT_MATCHES, /* the list that a JSONPath found, which exists if it is not empty */
};

/* `subject` is NULL if there was none. Unless it matches, *why says what was wanted or what went wrong. */
enum match matcher_test(const char **why, struct arena *arena, const struct value *matcher,
                        const struct value *subject, enum subject_kind kind);
