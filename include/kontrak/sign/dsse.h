/* DSSE envelopes, signed with Ed25519. */
#pragma once

#include "kontrak/base/error.h"

#include <jansson.h>

struct dsse_key;

/* From a PEM file. It lives as long as the arena. */
int dsse_key_read(const struct dsse_key **out, struct arena *arena, const char *path, bool is_private,
                  struct error *err);

/* The SHA-256 of the public key's DER, in hex. */
const char *dsse_key_id(struct arena *arena, const struct dsse_key *key);

/* The caller owns the envelope. */
json_t *dsse_seal(const struct dsse_key *key, const char *type, struct bytes payload);

/* Gives the payload only if it has this type and one of the signatures is the key's. */
int dsse_open(struct bytes *payload, struct arena *arena, const json_t *envelope, const struct dsse_key *key,
              const char *type, struct error *err);
