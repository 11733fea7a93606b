/* list and explain. */
#include "cli.h"

#include "kontrak/base/suggest.h"
#include "kontrak/engine/describe.h"
#include "kontrak/reports/reference.h"

#include <fnmatch.h>

static int no_such_check(struct invocation *invocation, const struct catalogue *catalogue)
{
    struct suggestion suggestion = {.typed = invocation->operands[0]};

    FOR_ITEMS (check, catalogue->checks)
        suggestion_offer(&suggestion, check_id(check));

    const char *hint = suggestion_hint(invocation->arena, &suggestion);

    return error_set(&invocation->err, "there is no check \"%s\"%s", suggestion.typed,
                     *hint ? hint : "; see kontrak list");
}

int command_list(struct invocation *invocation)
{
    const char *glob = invocation->operand_count > 0 ? invocation->operands[0] : "*";
    struct catalogue catalogue;

    if (catalogue_load(&catalogue, invocation->arena, &invocation->err) < 0)
        return -1;
    json_t *checks = json_array();

    FOR_ITEMS (check, catalogue.checks)
        if (fnmatch(glob, check_id(check), 0) == 0)
            json_array_append_new(checks, describe_check(&catalogue, check));

    int rc = json_array_size(checks) > 0 ? 0 : no_such_check(invocation, &catalogue);

    if (rc == 0 && invocation->flags[FLAG_MARKDOWN])
        reference_markdown(stdout, checks);
    else if (rc == 0)
        reference_list(stdout, checks);
    json_decref(checks);
    return rc;
}

int command_explain(struct invocation *invocation)
{
    struct catalogue catalogue;
    struct bytes yaml;

    if (catalogue_load(&catalogue, invocation->arena, &invocation->err) < 0)
        return -1;
    const struct value *check = check_named(catalogue.checks, invocation->operands[0]);

    if (!check)
        return no_such_check(invocation, &catalogue);
    if (describe_as_yaml(&yaml, invocation->arena, &catalogue, check, &invocation->err) < 0)
        return -1;
    json_t *words = describe_check(&catalogue, check);

    reference_explain(stdout, words);
    json_decref(words);
    printf("# Its steps, as docs/scenarios.md explains them. Keys that are not there are for built-in checks "
           "only.\n%s",
           yaml.data);
    return 0;
}
