#include "cli.h"

#include <stdio.h>
#include <string.h>

int cli_load_contract(struct contract *out, struct invocation *invocation, const struct contract_text *first)
{
    struct arena *arena = invocation->arena;
    struct value *vars = invocation->flags[FLAG_VAR] ? value_map(arena) : NULL;

    FOR_ITEMS (setting, invocation->flags[FLAG_VAR]) {
        size_t length = strcspn(setting->text, "=");

        /* The word is not shown, since it may be a secret. */
        if (length == 0 || length == setting->count)
            return error_set(&invocation->err, "--var takes NAME=VALUE");
        value_set(arena, vars, arena_copy(arena, setting->text, length),
                  value_string(arena, setting->text + length + 1));
    }
    struct contract_sources sources = {first, invocation->operands, invocation->operand_count, vars,
                                       flag_text(invocation, FLAG_BASE_URL)};

    return contract_load(out, arena, &sources, &invocation->err);
}

static int print_contract(struct invocation *invocation, const struct contract *contract)
{
    struct bytes text;

    if (contract_print(&text, invocation->arena, contract, &invocation->err) < 0)
        return -1;
    fputs(text.data, stdout);
    return 0;
}

int command_validate(struct invocation *invocation)
{
    struct selection everything = {.allows_exec = true, .allows_storm = true};
    struct contract contract;
    struct plan plan;
    size_t runnable = 0;

    if (cli_load_contract(&contract, invocation, NULL) < 0 ||
        plan_make(&plan, invocation->arena, &contract, &everything, &invocation->err) < 0)
        return -1;
    if (invocation->flags[FLAG_PRINT])
        return print_contract(invocation, &contract);
    for (size_t i = 0; i < plan.job_count; i++)
        runnable += plan.jobs[i].is_done ? 0 : 1;
    printf("The contract is valid, and turns on %zu check%s.\n", runnable, runnable == 1 ? "" : "s");
    return 0;
}
