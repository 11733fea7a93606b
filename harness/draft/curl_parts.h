/* What the files that draft from a curl command share. */
#pragma once

#include "curl_command.h"
#include "kontrak/draft/curl.h"
#include "signing.h"

/* curl_look.c */

/* Whether it holds a JWT, or a key with a prefix that says so. */
bool text_is_plainly_secret(const char *text);
/* The same, or it is long and random. */
bool text_looks_secret(const char *text);
/* Whether a header or a query parameter of that name is a credential. */
bool name_is_credential(struct arena *arena, const char *name);

/* What stands between two slashes of a path, decoded. */
struct segment {
    const char *origin, *above; /* the URL before it */
    const char *previous, *text;
    bool is_last;
    bool has_other_credential; /* in the request's headers */
};

/* The end of its text that is a credential, or NULL. */
const char *segment_secret(struct arena *arena, const struct segment *segment);

/* curl_secrets.c. Each puts the marks of variables in the place of credentials, and keeps those in
 * `settings`. */

/* `text` is NULL if the command does not give it. One that is a variable of the user's own stays. */
const char *curl_variable(struct curl_draft *curl, const char *name, const char *meaning, const char *text);
const char *curl_secret(struct curl_draft *curl, const char *name, const char *meaning, const char *text);
/* By the names of its members. `where` is "query" or "body". */
const struct value *curl_hide_named(struct curl_draft *curl, const struct value *tree, const char *where);
/* Whether it holds a credential which was found elsewhere, or names one itself. */
bool curl_holds_known(const struct curl_draft *curl, struct bytes text);
/* Each text of which that is true. */
const struct value *curl_hide_known(struct curl_draft *curl, const struct value *tree, const char *where);

/* curl_headers.c. Sets auth, headers and a key's header, and returns those that only the write has. */
const struct value *curl_read_headers(struct curl_draft *curl, const struct curl_command *command);
/* The `idempotency` for a key at that location, which had that value. */
void curl_set_key(struct curl_draft *curl, const struct value *location, const char *example);

/* curl_signing.c */
enum signing curl_signing(const struct curl_command *command);
const struct value *curl_sigv4_auth(struct curl_draft *curl, const struct curl_command *command);
/* The `alg` of its Signature-Input, or NULL. */
const char *curl_signing_algorithm(const struct curl_command *command);
