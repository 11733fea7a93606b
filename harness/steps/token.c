/* token: the token of `auth` lives for no longer than `at_most`. */
#include "step.h"

#include "kontrak/base/clock.h"
#include "kontrak/client/identity.h"

#include <math.h>

int step_token(struct step *step)
{
    struct finding *finding = &step->context->finding;
    struct arena *arena = step->context->arena;
    double limit = value_seconds(step_get(step, "at_most"));
    struct token token;

    if (identity_token(&token, step->context) < 0)
        return -1;
    finding_cite(finding, token.exchange);
    if (isnan(token.lifetime))
        return finding_unsure(finding, "the credentials have no expires_in and no exp to go by");
    const char *lifetime = isinf(token.lifetime) ? "no expiry" : duration_text(arena, ceil(token.lifetime));

    /* Issuers round their times to the second. */
    if (token.lifetime <= limit + 1)
        return 0;
    finding_compare(finding, arena_printf(arena, "at most %s", duration_text(arena, limit)), lifetime);
    return finding_fail(finding, "the token lives for longer than max_token_lifetime");
}
