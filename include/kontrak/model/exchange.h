/* One request and its response, as they were on the wire. */
#pragma once

#include "kontrak/data/value.h"

/* Of a long text, what is kept for a report. It is well over what one shows, so no secret is cut in two. */
enum { EXCERPT_BYTES = 128 << 10 };

struct header {
    const char *name, *value;
};

/* What a request and a response have in common. */
struct message {
    struct header *headers;
    size_t header_count;
    struct bytes body; /* decoded, if it came compressed; ends in a NUL */
    size_t left_out;   /* of the body, in an excerpt */
};

/* Why it was sent. Watchers judge the roles up to ROLE_SEND. */
enum role {
    ROLE_REQUEST,
    ROLE_READ,
    ROLE_UPDATE,
    ROLE_ACTION,
    ROLE_SEND,
    ROLE_PROBE,
    ROLE_HOOK,
    ROLE_COMPENSATE,
    ROLE_SETUP,
    ROLE_CLEANUP,
    ROLE_TOKEN,
    ROLE_WEBHOOK,
    ROLE_ARRIVAL, /* a request that came to kontrak's listener */
};

/* Lets one task steer a request that another is sending. */
struct tether {
    double patience; /* seconds that do not count toward the timeout */
    bool hangs_up;   /* now, if the exchange `hangs_up` at all */
};

struct exchange {
    struct arena *arena; /* holds the exchange itself and all that it points to */
    size_t holders;      /* it is freed when the last one lets go */
    size_t id, place_in_race;
    size_t attempt; /* of a sender's event, or of a call that met a stub, from 1 */
    enum role role;

    const char *method, *url; /* a command has the method "EXEC" and its shell-quoted words as the url */
    struct message request;
    bool has_body;
    bool is_unwatched; /* no watcher judges its response */
    bool needs_own_connection;
    bool is_in_race;
    bool is_held_whole;          /* in a race, and not only its last byte */
    bool hangs_up;               /* kontrak closes the connection */
    double hang_up_after;        /* so long after the request has left */
    size_t split_at;             /* if not 0, the body is written in two pieces, 100 ms apart */
    const struct tether *tether; /* only while it is being sent; may be NULL */
    bool is_loopback, is_at_base_url;
    bool is_in_session; /* of a login, or one of its steps */
    bool is_signed;
    double signed_skew;        /* how far the target's clock was taken to be off */
    struct identity *identity; /* whose credentials it has, if they are not altered */
    size_t generation;         /* which of that identity's tokens or sessions */

    int status; /* 0 if no whole response came */
    struct message response;
    const char *failure; /* why not */
    bool was_sent;       /* all of the request left */
    bool was_dropped;    /* and then the server closed the connection */
    bool lost_to_reuse;  /* a kept-alive connection turned out to be closed */
    bool was_reset;      /* or refused, while kontrak had other connections to the target */
    bool has_timed_out, timed_out_in_queue;
    bool was_sent_to_login;   /* the response is a redirect to a login's page */
    bool is_refusal_in_doubt; /* the credentials may only have run out */
    bool is_noise;            /* a gateway error that nothing is to judge, unless it comes back */
    bool was_too_large;       /* the response passed a limit of kontrak's */
    bool lacked_socket;       /* kontrak had no file descriptor for it */
    size_t replica;           /* from 1; 0 for any other address */
    size_t in_flight;         /* how many requests were, with this one */

    double started, sent, finished; /* monotonic; `sent` is when the last byte left */
    double finished_unix;
    double delay; /* of an arrival: how much later than its caller meant a busy machine may have made it */

    const char *operation;  /* its name, if an operation made the request */
    const char *dependency; /* of a call to one: DEPENDENCY.ROUTE, or "no route" */
    const char *key;        /* the idempotency key, if any */
    const char *label;      /* the step's name for it, for judges */

    bool is_parsed, are_fields_parsed; /* see exchange_json */
    const struct value *json;
    struct arena *tree_arena;   /* of a large one */
    const struct value *fields; /* see exchange_fields */
    const char *unread;         /* the limit of kontrak's that kept it from reading something in a body */
    size_t blind_reads;         /* how often that happened */
    struct exchange *excerpt;
};

/* The caller is its one holder. */
struct exchange *exchange_new(enum role role);
/* Keeps it for as long as `holder` lives. */
void exchange_hold(struct exchange *exchange, struct arena *holder);
void exchange_release(struct exchange *exchange);
/* Undoes one exchange_hold before `holder` ends, as a poll does with the response before the last. Takes
 * NULL.
 */
void exchange_let_go(struct exchange *exchange, struct arena *holder);

/* What is worth keeping as evidence: itself, or if it is large, a copy that has no trees and only the head of
 * each body. That lives at least as long. */
struct exchange *exchange_excerpt(struct exchange *exchange);

/* A copy with none of a body that is not small, which `holder` holds. */
struct exchange *exchange_outline(struct exchange *exchange, struct arena *holder);

/* A copy with both messages and nothing that was read from them, which `holder` holds. Like an excerpt or an
 * outline, which is its own transcript, it points to nothing outside its arena that a report shows. */
struct exchange *exchange_transcript(struct exchange *exchange, struct arena *holder);

/* A 502, 503 or 504, or a connection that was reset: what a balancer gives now and then. */
bool exchange_is_gateway_error(const struct exchange *exchange);

/* Frees the tree of a large response, and all that was read from it. The next use reads it again. */
void exchange_forget_tree(struct exchange *exchange);

/* Notes that something was looked for in it and may be there, though a limit kept it from being found. */
void exchange_note_unread(struct exchange *exchange, const char *why);

/* The response's body as JSON, read on first use; NULL if it is not JSON, or is left `unread`. */
const struct value *exchange_json(struct exchange *exchange);

/* The request's body as a tree, if it is JSON or a form; else NULL. */
const struct value *exchange_fields(struct exchange *exchange);

const char *role_name(enum role role);

void message_add_header(struct arena *arena, struct message *message, const char *name, const char *value);
/* Replaces any header of that name; a NULL value only removes it. */
void message_set_header(struct arena *arena, struct message *message, const char *name, const char *value);
/* In any letter case, with repeats joined by ", "; NULL if there is none. */
const char *message_header(struct arena *arena, const struct message *message, const char *name);

/* A credential that a file writes straight into a header is a secret all the same. Empty for other headers.
 */
struct bytes header_credential(const char *name, const char *value);
