#include "kontrak/contract/fragment.h"

#include "conform.h"
#include "rules.h"
#include "shape.h"

int fragment_conform(const struct value **out, struct arena *arena, const struct contract *contract,
                     const struct fragment *fragment, struct error *err)
{
    struct conformer conformer = {.arena = arena,
                                  .err = err,
                                  .variables = *fragment->variables,
                                  .identities = value_get(contract->root, "identities"),
                                  .schemas = contract->schemas,
                                  .step_schemas = contract->step_schemas,
                                  .is_built_in = fragment->is_built_in};

    if (shape_check_keys(arena, fragment->tree, fragment->shape, fragment->where, err) < 0 ||
        conform_late(out, &conformer, fragment->tree, fragment->shape, fragment->where, fragment->scope) < 0)
        return -1;
    return rules_apply(&conformer, contract->root);
}
