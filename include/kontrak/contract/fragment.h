/* A part of a check, held to its shape by the rules of a loaded contract. */
#pragma once

#include "kontrak/contract/contract.h"
#include "kontrak/contract/template_scope.h"

struct fragment {
    const struct value *tree;
    const struct value *shape;          /* the name of one in scenarios/shapes/, or one in that form */
    const char *where;                  /* its name in errors */
    const struct scope *variables;      /* known now; its allowance is spent */
    const struct template_scope *scope; /* known only during the run */
    bool is_built_in;
};

/* Checks the tree, and fills in what is fixed. */
int fragment_conform(const struct value **out, struct arena *arena, const struct contract *contract,
                     const struct fragment *fragment, struct error *err);
