/* A limit on how far a tree may grow while it is filled in, since a few lines can stand for a great deal. */
#pragma once

#include "kontrak/data/value.h"

enum {
    ALLOWANCE_BYTES = 32 << 20,
    BYTES_OF_A_VALUE = 64,     /* on top of its text */
    BYTES_OF_A_TEMPLATE = 256, /* each ${...}, on top of what it stands for */
};

struct allowance {
    size_t spent;
};

int allowance_spend(struct allowance *allowance, size_t bytes, struct place place, struct error *err);

/* For a whole tree that is put `depth` levels down. It also fails if that is too deep. */
int allowance_spend_tree(struct allowance *allowance, const struct value *tree, size_t depth,
                         struct place place, struct error *err);
