#include "kontrak/data/allowance.h"

int allowance_spend(struct allowance *allowance, size_t bytes, struct place place, struct error *err)
{
    allowance->spent += bytes;
    if (allowance->spent <= ALLOWANCE_BYTES)
        return 0;
    return error_at(err, place, "with aliases and variables filled in, this grows past %d MiB",
                    ALLOWANCE_BYTES >> 20);
}

int allowance_spend_tree(struct allowance *allowance, const struct value *tree, size_t depth,
                         struct place place, struct error *err)
{
    if (value_is_scalar(tree))
        return allowance_spend(allowance, BYTES_OF_A_VALUE + tree->count, place, err);
    if (depth >= VALUE_MAX_DEPTH)
        return error_at(err, place, "with variables filled in, this is nested deeper than %d levels",
                        VALUE_MAX_DEPTH);
    FOR_ITEMS (item, tree)
        if (allowance_spend_tree(allowance, item, depth + 1, place, err) < 0)
            return -1;
    FOR_MEMBERS (member, tree)
        if (allowance_spend(allowance, member->key->count, place, err) < 0 ||
            allowance_spend_tree(allowance, member->value, depth + 1, place, err) < 0)
            return -1;
    return allowance_spend(allowance, BYTES_OF_A_VALUE, place, err);
}
