/* kontrak as the provider that a receiver asks for a resource's true state: `receiver.routes`. */
#pragma once

#include "kontrak/traffic/webhook.h"

/* Opens the listener if the contract has a use for it. */
int provider_open(struct target *target, struct error *err);

/* The event has really happened. Its resource is known for as long as its intent's arena lives. */
void provider_vouch(struct target *target, const struct webhook *webhook);
