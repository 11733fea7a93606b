/* The events that kontrak delivers to a receiver. */
#pragma once

#include "kontrak/client/request.h"
#include "kontrak/sign/signature.h"

struct webhook {
    const struct intent *intent;
    const struct value *receiver;
    size_t rank; /* its state's place in `sequence` */
    struct value *variables;
    struct scope scope, state_scope;
    struct draws draws;
    double occurred;
};

/* It lives in the intent's arena, and has a fresh id. */
struct webhook *webhook_new(const struct intent *intent, const struct value *receiver, size_t rank,
                            long long version, double occurred);

/* The same event, with these variables over its own. */
const struct webhook *webhook_with(const struct webhook *webhook, const struct value *variables);

/* The receiver's `states` entry for a place in `sequence`. */
const struct value *webhook_state(const struct value *receiver, size_t rank);

/* The same event, with the last state's name, type and `vars`. */
const struct webhook *webhook_as_last(struct arena *arena, const struct webhook *webhook);

enum webhook_change {
    WEBHOOK_UNCHANGED,
    WEBHOOK_EXTRA_FIELDS,
    WEBHOOK_UTF8,       /* one more member, with such text, unless the event has some */
    WEBHOOK_ASCII_TWIN, /* that member, with plain text */
    WEBHOOK_PROMOTED,   /* to the last state, wherever that is not signed */
    WEBHOOK_TAMPERED,   /* the headers are those of another body */
    WEBHOOK_BARE,       /* it has none of the scheme's headers */
};

struct delivery {
    const struct webhook *webhook;
    const struct webhook *const *others; /* the events that follow it in a batch */
    size_t other_count;
    enum webhook_change change;
    enum forgery forgery;
    size_t forged_item;    /* from 1; 0 for all */
    double age;            /* of the signed timestamp; below zero, it is ahead */
    const char *timestamp; /* stands in for it */
    bool is_split;         /* the body is written in two pieces */
    bool is_by_own_clock;  /* and not by the receiver's */
};

/* Whether a correct receiver takes all of its events as what they are. */
bool delivery_is_genuine(const struct delivery *delivery);

/* The delivery must outlive the result. */
struct outgoing delivery_outgoing(const struct delivery *delivery);

/* client_send() for one of those. If it was refused and signed by the wrong clock, it is sent again. */
int delivery_send(struct exchange **out, struct case_context *context, const struct outgoing *outgoing);
