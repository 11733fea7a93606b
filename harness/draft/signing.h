/* The `auth` of an API whose requests are signed. Its keys come from the environment. */
#pragma once

#include "parts.h"

enum signing { SIGNING_NONE, SIGNING_AWS, SIGNING_RFC9421, SIGNING_SNAP_BI };

#define SNAP_BI_KEY_HEADER "X-EXTERNAL-ID"

/* `headers` is a map with a request's header names as its keys. AWS is not known by names. */
enum signing signing_by_headers(struct arena *arena, const struct value *headers);
/* By the endpoint's headers, and the document's security schemes. */
enum signing signing_of(struct openapi *api, const struct endpoint *endpoint);
/* Whether signing writes that header, so that a draft must not. */
bool signing_writes(struct arena *arena, enum signing signing, const char *header);

/* Each part is a value as a contract has it. */
const struct value *sigv4_auth(struct arena *arena, const struct value *access_key,
                               const struct value *secret_key, const struct value *region,
                               const struct value *service);
/* `auth`, which may be NULL, with a `signature` beside it. `algorithm` is in the RFC's words, or NULL. */
const struct value *auth_with_signature(struct draft *draft, const struct value *auth, enum signing signing,
                                        const char *algorithm);
/* The lines above `auth` that say what was guessed. */
void write_signing_note(struct yaml_writer *writer, const struct value *auth);
