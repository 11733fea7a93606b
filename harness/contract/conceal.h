/* Takes the secrets out of a contract that is to be shown. */
#pragma once

#include "kontrak/contract/contract.h"

/* `shown` is laid out as the contract's root is. A value that holds a secret goes back to the template that
 * it was filled in from, and a secret that a file spells out becomes [redacted]. */
const struct value *conceal_secrets(struct arena *arena, const struct contract *contract,
                                    struct secrets *secrets, const struct value *shown);
