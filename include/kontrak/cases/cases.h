/* Generators: each makes the cases of a check from the contract. A case is a map with a `title`. */
#pragma once

#include "kontrak/data/template.h"
#include "kontrak/sign/signature.h"

struct case_input {
    struct arena *arena;
    const struct value *contract, *section;
    const struct scope *variables;
    struct signature_traits signature;
    struct value *cases;            /* a list to add to */
    const char *missing, *why_none; /* see cases_none() */
};

/* False if there is no generator of that name. */
bool cases_generate(struct case_input *input, const char *name);
