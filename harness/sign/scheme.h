/* A signature scheme, once it is loaded. */
#pragma once

#include "key_pair.h"

#include "kontrak/sign/signature.h"

#define WRONG_UNDER_THE_SECRET "its signature is not that of its raw bytes under the secret"
#define WRONG_KEY_ID "its key id is not the contract's key_id"

enum algorithm {
    HMAC_SHA256,
    HMAC_SHA1,
    HMAC_SHA512,
    PLAIN_SHA512,
    ED25519,
    RSA_SHA256,
    ECDSA_P256_SHA256,
    TOKEN,
    ALGORITHM_COUNT
};
enum encoding { ENCODING_HEX, ENCODING_BASE64, ENCODING_BASE64URL };
enum key_format { KEY_TEXT, KEY_HEX, KEY_BASE64 };
enum scheme_format { FORMAT_PLAIN, FORMAT_RFC9421 };

/* In the order of the enum, and then NULL. */
extern const char *const encoding_names[];

enum slot {
    SLOT_TEXT,
    SLOT_FIELD,
    SLOT_DIGEST, /* not yet encoded */
    SLOT_TIME,   /* as it arrived; if it is unset, it is made from SLOT_TIMESTAMP */
    SLOT_BODY,
    SLOT_TIMESTAMP,
    SLOT_EVENT_ID,
    SLOT_URL,
    SLOT_EVENT_TYPE, /* from here to SLOT_KEY_ID, a contract's variable of the same name wins */
    SLOT_METHOD,
    SLOT_PATH,
    SLOT_AUTHORITY,
    SLOT_TOKEN,
    SLOT_SORTED_FORM,
    SLOT_KEY_ID,
    SLOT_SECRET,
    SLOT_SIGNATURE,
    SLOT_SIGNATURES,
    SLOT_COUNT,
};

struct piece {
    enum slot slot;
    struct bytes text; /* or a time's format */
    const struct jsonpath *field;
    enum encoding encoding; /* of a digest */
    long offset;            /* of a time, in seconds */
};

/* A template whose contract variables are filled in, so that only the event's slots are left. */
struct layout {
    struct piece *pieces;
    size_t count;
    bool uses[SLOT_COUNT]; /* a time counts as SLOT_TIMESTAMP */
};

struct header_layout {
    const struct value *name;
    struct layout layout;
};

struct credentials {
    struct bytes secret; /* as written, or the text of its file */
    struct bytes key;    /* a shared secret, without its prefix and decoded */
    EVP_PKEY *private_key;
};

struct signature {
    enum algorithm algorithm;
    enum encoding encoding;
    enum scheme_format format;
    bool minifies;
    struct credentials credentials; /* all unset if there is only a public key */
    EVP_PKEY *public_key;           /* NULL for a shared secret */
    const char *key_text;           /* the secret without its prefix; NULL if it had none */
    const char *key_id;             /* or NULL */
    struct layout signed_text, list_item;
    struct bytes list_separator; /* empty if the list is turned off, and so has one item */
    struct header_layout *headers;
    size_t header_count;
    const struct jsonpath *into;
    const struct jsonpath *each; /* an array whose items are each signed as if they were alone in it */
};

/* `secret` or `public_key`, as the contract has it. */
struct key_setting {
    struct bytes text, prefix;
    enum key_format format;
    bool has_exact_size; /* an Ed25519 key is a seed, with its public half or without */
    struct place place;
};

int credentials_load_secret(struct signature *signature, struct arena *arena,
                            const struct key_setting *setting, struct error *err);
int credentials_load_public_key(struct signature *signature, struct arena *arena,
                                const struct key_setting *setting, struct error *err);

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

/* Whether any of its templates does. */
bool signature_uses(const struct signature *signature, enum slot slot);

/* All but the signatures. */
void slots_fill(struct bytes slots[SLOT_COUNT], struct arena *arena, const struct signature *signature,
                const struct signing *signing);

/* Its host and port, with no user and no default port. */
char *url_authority(struct arena *arena, const char *url);

bool looks_like_json(struct bytes body);

/* From Unix seconds, and back. What is no time stays as it is. */
struct bytes time_written(struct arena *arena, const struct piece *piece, struct bytes timestamp);
struct bytes time_read(struct arena *arena, const struct piece *piece, struct bytes written);

struct bytes hash_of(struct arena *arena, const EVP_MD *hash, struct bytes data);
struct bytes encoded_as(struct arena *arena, enum encoding encoding, struct bytes raw);
/* Hex may be in either case, and base64url may be padded. */
bool is_same_encoded(enum encoding encoding, struct bytes offered, struct bytes right);

/* The signature of `message`, encoded. */
int signature_compute(struct bytes *out, struct arena *arena, const struct signature *signature,
                      const struct credentials *credentials, struct bytes message, struct error *err);

/* A well-formed one, from another key. */
int signature_compute_wrong(struct bytes *out, struct arena *arena, const struct signature *signature,
                            const struct bytes slots[SLOT_COUNT], const struct value *fields,
                            struct error *err);

/* NULL if one of `offers`, a list, is the signature of `message`; else what is wrong. */
const char *signature_check(struct arena *arena, const struct signature *signature, struct bytes message,
                            const struct value *offers);

struct verification rfc9421_verify(struct arena *arena, const struct signature *signature,
                                   const struct signing *arrived);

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
