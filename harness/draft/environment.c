/* The variables that a draft takes from the environment. */
#include "parts.h"

const char *draft_env(struct draft *draft, const char *name, const char *meaning)
{
    if (!value_get(draft->environment, name))
        value_set(draft->arena, draft->environment, name, value_string(draft->arena, meaning));
    return arena_printf(draft->arena, "${env.%s}", name);
}

const struct value *draft_secret(struct draft *draft, const char *name, const char *meaning)
{
    const struct value *secret = template_of(draft->arena, "%s", draft_env(draft, name, meaning));

    if (!value_has_text(draft->secrets, secret))
        value_append(draft->arena, draft->secrets, secret);
    return secret;
}
