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

enum webhook_change {
    WEBHOOK_UNCHANGED,
    WEBHOOK_EXTRA_FIELDS,
    WEBHOOK_PROMOTED, /* after signing, to the last state */
};

struct delivery {
    const struct webhook *webhook;
    enum webhook_change change;
    enum forgery forgery;
    double age;            /* of the signed timestamp; below zero, it is ahead */
    const char *timestamp; /* stands in for it */
};

/* The delivery must outlive the result. */
struct outgoing delivery_outgoing(const struct delivery *delivery);
