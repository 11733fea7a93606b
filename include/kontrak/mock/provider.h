/* kontrak as the provider that a receiver asks for a resource's true state: `receiver.routes`. */
#pragma once

#include "kontrak/client/webhook.h"

/* Opens the listener if the contract has a use for it. */
int provider_open(struct run *run, struct error *err);

/* The event has really happened. Its resource is known for as long as its intent's arena lives. */
void provider_vouch(struct run *run, const struct webhook *webhook);
