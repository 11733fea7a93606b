/* Signatures of webhooks and requests. A scheme is data (scenarios/schemes.yaml), and the same data signs and
 * verifies. */
#pragma once

#include "kontrak/data/jsonpath.h"
#include "kontrak/data/template.h"

struct signature;

/* `section` is a loaded contract's `signature`, so its keys are known ones. `variables` gives the contract's
 * own variables to the templates. A key file is read from beside the contract. Errors have a place. */
int signature_load(const struct signature **out, struct arena *arena, const struct value *section,
                   const struct scope *variables, struct error *err);

struct signature_traits {
    bool signs_body;     /* all that it says: its bytes, a digest, or every field of a form */
    bool signs_raw_body; /* its spacing and escapes too */
    bool signs_timestamp;
    bool signs_items;         /* each item of a batch has a signature of its own */
    bool sends_unsigned_type; /* one of the scheme's headers has ${event_type}, which it does not sign */
    bool signs_anything;      /* false for a constant token */
    bool has_list;
    bool is_in_body; /* and not in a header */
    bool can_sign;   /* false with only a public key */
};

struct signature_traits signature_traits(const struct signature *signature);

/* Whether a change to what `path` matches in `fields`, the body as a tree, would change the signed bytes. */
bool signature_covers_field(struct arena *arena, const struct signature *signature,
                            const struct value *fields, const struct jsonpath *path);

/* Whether the scheme sets this header, and signs all that varies in it. */
bool signature_covers_header(const struct signature *signature, const char *name);

/* A list of strings that no output may hold: the secret or its file's text, and the key without its frame. */
const struct value *signature_secrets(struct arena *arena, const struct signature *signature);

enum forgery {
    FORGERY_NONE,
    FORGERY_MISSING,      /* no header or member that would carry it */
    FORGERY_EMPTY,        /* in its usual frame, as in "v1," */
    FORGERY_BLANK,        /* the whole header is empty */
    FORGERY_WRONG_SECRET, /* well formed, from another key */
    FORGERY_ALTERED,      /* from the right key, over other bytes */
    FORGERY_HALF,         /* the first half of the right one's text */
    FORGERY_JUNK,
    FORGERY_NON_ASCII,
    FORGERY_GOOD_THEN_BAD, /* a list, as while a secret is rotated */
    FORGERY_BAD_THEN_GOOD,
    FORGERY_GOOD_IN_MIDDLE,
};

bool forgery_has_good_signature(enum forgery forgery);

/* The names are those above, as in "wrong-secret". */
bool forgery_named(enum forgery *out, const char *name);

/* An event or a request. Any text may be NULL. */
struct signing {
    const char *event_id;
    const char *timestamp;      /* Unix seconds; other text is sent as it is, by ${time()} too */
    const char *url;            /* whole, and as it is sent: ${path} and ${authority} come from it */
    struct bytes body;          /* as it will be sent; unused when the signature goes into the body */
    const struct value *fields; /* the body as a tree, or NULL */
    enum forgery forgery;
    size_t forged_item; /* where items are signed one by one, the only one to forge, from 1; 0 for all */
    const char *event_type;
    const char *method;          /* POST if NULL */
    const char *token;           /* the bearer token; if NULL, that of the Authorization in `headers` */
    const struct value *headers; /* the message's own, or NULL: they win over those that need no verifying */
};

struct signed_event {
    const struct value *headers; /* a map of strings */
    const struct value *fields;  /* for a signature in the body, the tree to send; else NULL */
};

/* Puts the signature that `signed_event` carries into another tree: an event changed after signing. */
const struct value *signature_transplant(struct arena *arena, const struct signature *signature,
                                         const struct signed_event *signed_event, const struct value *fields);

int signature_sign(struct signed_event *out, struct arena *arena, const struct signature *signature,
                   const struct signing *signing, struct error *err);

struct verification {
    const char *problem;   /* NULL if the signature is right */
    const char *timestamp; /* Unix seconds, or else as it arrived; NULL if the scheme signs none */
};

/* `headers` is a map of strings. The timestamp, and any event id or token, are taken from there. */
struct verification signature_verify(struct arena *arena, const struct signature *signature,
                                     const struct signing *arrived, const struct value *headers);
