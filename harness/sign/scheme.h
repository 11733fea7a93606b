/* A signature scheme, once it is loaded. */
#pragma once

#include "kontrak/data/jsonpath.h"
#include "kontrak/sign/signature.h"

enum { ED25519_SEED_BYTES = 32 };

enum algorithm { HMAC_SHA256, HMAC_SHA1, HMAC_SHA512, PLAIN_SHA512, ED25519, TOKEN };

enum slot {
    SLOT_TEXT,
    SLOT_FIELD,
    SLOT_BODY,
    SLOT_TIMESTAMP,
    SLOT_EVENT_ID,
    SLOT_URL,
    SLOT_EVENT_TYPE,
    SLOT_SECRET,
    SLOT_SIGNATURE,
    SLOT_SIGNATURES,
    SLOT_COUNT,
};

struct piece {
    enum slot slot;
    struct bytes text;
    const struct jsonpath *field;
};

/* A template whose contract variables are filled in, so that only the event's slots are left. */
struct layout {
    struct piece *pieces;
    size_t count;
    bool uses[SLOT_COUNT];
};

struct header_layout {
    const struct value *name;
    struct layout layout;
};

struct credentials {
    struct bytes secret; /* as written */
    struct bytes key;    /* without its prefix, and decoded */
};

struct signature {
    enum algorithm algorithm;
    struct credentials credentials;
    const char *key_text; /* the secret without its prefix */
    bool is_base64;
    struct layout signed_text, list_item;
    struct bytes list_separator;
    struct header_layout *headers;
    size_t header_count;
    const struct jsonpath *into;
    const struct jsonpath *each; /* an array whose items are each signed as if they were alone in it */
};

/* The slots from SLOT_FIELD to `last` may be used. */
int layout_load(struct layout *out, struct arena *arena, const struct value *scalar, enum slot last,
                const struct scope *variables, struct error *err);

/* A path to one member or item. */
int layout_path(const struct jsonpath **out, struct arena *arena, struct bytes text, struct place place,
                struct error *err);

struct bytes layout_fill(struct arena *arena, const struct layout *layout,
                         const struct bytes slots[SLOT_COUNT], const struct value *fields);

static inline bool layout_has_signature(const struct layout *layout)
{
    return layout->uses[SLOT_SIGNATURE] || layout->uses[SLOT_SIGNATURES];
}

/* The signature of `message`, encoded. */
int signature_compute(struct bytes *out, struct arena *arena, const struct signature *signature,
                      const struct credentials *credentials, struct bytes message, struct error *err);

/* Whether the header has a part in verifying: it carries the signature, or something that is signed. */
bool header_matters(const struct signature *signature, const struct header_layout *header);

/* The value of a header in a map of them, whatever its case; else NULL. */
const struct value *header_in(const struct value *headers, const char *name);

/* The first match, or NULL. */
const struct value *first_match(struct arena *arena, const struct jsonpath *path, const struct value *fields);

/* The items that are signed one by one. NULL if the scheme or the body has none. */
const struct value *batch_items(struct arena *arena, const struct signature *signature,
                                const struct value *fields);

/* The body with `item` alone in its batch. */
const struct value *batch_of_one(struct arena *arena, const struct signature *signature,
                                 const struct value *fields, const struct value *item);
