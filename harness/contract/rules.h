/* What a shape cannot say: checks across keys, and defaults that are worked out. */
#pragma once

#include "conform.h"

/* Applies the rules that the conformer noted on its way through `root`. */
int rules_apply(const struct conformer *conformer, const struct value *root);
