/* What is known to be secret. redact.c looks for it, and learn.c adds what traffic shows. */
#pragma once

#include "kontrak/secrets/redact.h"
#include "text_set.h"

struct secret {
    struct bytes text;
    bool is_distinctive, is_wordlike;
};

/* A text that is hidden in one header only. */
struct header_secret {
    const char *header;
    struct secret secret;
};

struct secrets {
    struct arena *arena;
    struct secret *items; /* the declared ones, which are few */
    size_t count;
    size_t shortest; /* SIZE_MAX while there is none */
    size_t longest;
    struct text_set learned, spared;
    struct header_secret *in_headers;
    size_t in_header_count;
};

/* Calls `add` with the text, and with each other way in which it may be written before it is escaped. */
void secrets_each_spelling(struct secrets *secrets, struct bytes text,
                           void (*add)(struct secrets *, struct bytes));

bool secrets_are_sparing(const struct secrets *secrets, struct bytes name, struct bytes value);
