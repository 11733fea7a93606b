/* A contract drafted from a curl command. The command is parsed, and never run. */
#pragma once

#include "kontrak/data/value.h"
#include "kontrak/secrets/redact.h"

/* Its values are as a contract has them, with templates. All but `base_url` and `request` may be NULL. */
struct curl_draft {
    struct draft *draft;
    const char *noun; /* what the request makes */
    const struct value *base_url, *preset, *tls, *auth, *headers, *idempotency, *request, *vary;
    const struct value *vars;
    const struct value *collection; /* a GET on the path under which it makes that */
    const struct value *read;       /* a guess */
    const struct value *ref_names;  /* of the fields that hold ${ref} */
    /* What the command had in the place of each environment variable, by its name. Never print them. */
    struct value *settings;
    const struct value *hidden; /* a template for each variable that is a secret */
    struct secrets *secrets;
};

/* What sending the request has shown, as a contract's values. Any may be NULL. */
struct observed {
    const struct value *success, *id, *read, *request_id, *trace_id, *errors;
    const struct value *effects;
    bool is_proven;           /* else `effects` is only a stub */
    const char *effects_note; /* how it was proven, or why not */
};

/* The path "-" is standard input. */
int curl_draft_read(struct curl_draft *out, struct arena *arena, const char *path, struct error *err);

/* `observed` is NULL if nothing was sent. */
const char *curl_draft_write(const struct curl_draft *curl, const struct observed *observed);
