/* From a contract's request to the wire. */
#pragma once

#include "kontrak/client/intent.h"

enum encoding {
    ENCODING_PLAIN,
    ENCODING_REORDERED, /* members in reverse, at every depth */
    ENCODING_SPACED,    /* a multipart body has another boundary */
    ENCODING_ODD,       /* spaced, with needless escapes */
    ENCODING_BROKEN,
};

struct outgoing {
    enum role role;
    const char *label;
    const struct value *request;
    const struct intent *intent;
    const struct scope *scope; /* inside the intent's; NULL for the intent's own */
    const char *as;            /* other credentials, for the same intent */

    const char *alteration; /* of its credentials, as for identity_authorize() */

    bool sets_key;           /* at the operation's location for it */
    const struct value *key; /* NULL leaves it out */
    const struct value *edits, *removals, *query_edits;
    bool edits_must_change; /* or the check would prove nothing */
    enum encoding encoding;
    const struct value *captures; /* of its step, which may name secrets in the response */
    const struct scope *capture_scope;

    bool is_raw;          /* a throttled response is the response */
    bool is_storm;        /* nor does the pace hold it back */
    bool is_unbounded;    /* its caller limits how many are in flight */
    bool is_sample_burst; /* only for watchers to see, and a gateway may well turn some of it away */
    bool is_unwatched, needs_own_connection, is_held_whole; /* see struct exchange */
    bool is_duplicate;           /* of a request that was sent, so one more copy changes nothing */
    bool expects_gateway_error;  /* it was provoked, so it is the response and not noise */
    bool is_setup_with_key;      /* the case is about what it causes, and its key makes a second copy safe */
    bool takes_any_response;     /* but one that the target never gave proves nothing */
    bool meets_fault;            /* downstream, so a gateway's error may be the target's own response */
    const size_t *faulted_calls; /* counts the calls that meet that fault; or NULL */
    size_t faulted_calls_before;
    bool weighs_gateway_error; /* the step does so itself, and no watcher judges one */
    bool tells_of_load;        /* even so: its sender takes any such error, and provoked none */
    bool takes_silence;        /* any lack of a response is an outcome */
    bool takes_drop; /* a connection that closes with no response is an outcome, not a lack of one */
    bool expects_unauthenticated; /* as after a logout, so that is no reason to renew the credentials */
    bool hangs_up;
    size_t replica;       /* from 1; 0 for base_url */
    double hang_up_after; /* the request has left */
    const struct tether *tether;

    /* Stands in for request_compose. It is called anew for each attempt. */
    int (*compose)(struct exchange *exchange, struct case_context *context, const struct outgoing *outgoing);
    const void *context;
};

/* Takes the names above in lower case; NULL is plain. */
enum encoding encoding_named(const char *name);

struct bytes request_encode(struct arena *arena, const struct value *body, bool is_form,
                            enum encoding encoding);

/* A `path`, or a `url`, with each value escaped for where it lands. */
int request_address(const char **out, struct arena *arena, const struct value *address,
                    const struct scope *scope, struct error *err);

/* The request's json, form or parts, filled in and edited, as it would be sent. */
int request_fields(const struct value **out, struct case_context *context, const struct outgoing *outgoing);

/* Fills in the exchange's method, URL, headers and body. */
int request_compose(struct exchange *exchange, struct case_context *context, const struct outgoing *outgoing);
