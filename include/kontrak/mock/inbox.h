/* The deliveries that a sender makes to kontrak's listener, and the responses that they get. */
#pragma once

#include "kontrak/client/intent.h"
#include "kontrak/mock/responses.h"
#include "kontrak/mock/server.h"
#include "kontrak/model/history.h"

/* Stands for one intent's resource. */
struct mailbox {
    const struct intent *intent;
    struct mock_responses responses; /* for each event's attempts */
    bool awaits_id;                  /* the operation has yet to respond */
    struct history deliveries;       /* each move's `ref` is the same for the attempts of one event */
    size_t strays;                   /* came to its address, about another resource */
    size_t pings;                    /* came to its address, with neither an id nor a resource */
    bool overflowed;
    struct inbox *inbox;
    struct mailbox *next;
};

struct inbox *inbox_new(struct run *run);

/* Runs `subscribe` once in a run. */
int inbox_subscribe(struct case_context *context);
void inbox_unsubscribe(struct run *run);

/* Whether all events come to one address. `sender` is the contract's section. */
bool inbox_is_shared(const struct value *sender);
/* The ${callback_url} of an intent that will have a mailbox. */
const char *inbox_address(const struct run *run, const struct intent *intent);

/* It is open for as long as the intent's arena lives. */
struct mailbox *mailbox_open(struct inbox *inbox, const struct intent *intent,
                             struct mock_responses responses);
/* Call it once the intent has its id, or will get none. */
void mailbox_claim(struct mailbox *mailbox);

/* Until a delivery comes, a caller hangs up or a mailbox is claimed. False if the time ran out. */
bool inbox_wait(struct inbox *inbox, double seconds);
/* A delivery whose response is `stall` is held until this, or the closing of its mailbox, gives it a 200. */
void inbox_release(struct inbox *inbox, const struct exchange *arrival);

/* Takes the deliveries under that path. One that no mailbox wants gets a 200. */
void inbox_serve(struct inbox *inbox, struct mock_server *server, const char *callback_path);
