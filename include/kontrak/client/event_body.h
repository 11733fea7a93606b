/* What a delivery says: the contract's `event`, filled in and changed as the delivery asks. */
#pragma once

#include "kontrak/client/webhook.h"

struct event_body {
    const struct value *headers;
    const struct value *signed_fields, *sent_fields; /* they differ if it is changed after signing */
    const char *event_type;
    bool is_form;
};

int event_body_make(struct event_body *out, struct arena *arena, const struct delivery *delivery,
                    const struct signature *signature, struct error *err);
