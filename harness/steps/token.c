/* token: DURATION (for built-in checks)
 * Gets the token of `auth`, which may live for no longer than that. */
#include "kontrak/client/identity.h"
#include "kontrak/runtime/case_run.h"
#include "kontrak/script/source.h"

#include <math.h>

struct token_step {
    struct step step;
    double longest;
};

static const struct step_key keys[] = {{"token", "period", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    ((struct token_step *)step)->longest = value_seconds(source->argument);
}

static void add_traits(struct traits *traits, const struct step *step)
{
    (void)step;
    traits_poll(traits, value_get(traits->contract->root, "auth"), 1);
}

static int run_token(struct case_run *run, const struct step *step)
{
    struct finding *finding = &run->context.finding;
    struct arena *arena = run->context.arena;
    double limit = ((const struct token_step *)step)->longest;
    struct token token;

    if (identity_token(&token, &run->context) < 0)
        return -1;
    finding_cite(finding, token.exchange);
    if (isnan(token.lifetime))
        return finding_unsure(finding, "the credentials have no expires_in and no exp to go by");
    /* Issuers round their times to the second. */
    if (token.lifetime <= limit + 1)
        return 0;
    finding_compare(finding, arena_printf(arena, "at most %s", duration_text(arena, limit)),
                    isinf(token.lifetime) ? "no expiry" : duration_text(arena, ceil(token.lifetime)));
    return finding_fail(finding, "the token lives for longer than max_token_lifetime");
}

const struct step_kind token_kind = {.keys = keys,
                                     .size = sizeof(struct token_step),
                                     .activity = "getting a token",
                                     .has_no_intent = true,
                                     .parse = parse,
                                     .traits = add_traits,
                                     .run = run_token};
