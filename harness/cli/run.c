#include "cli.h"

#include "kontrak/engine/audit.h"
#include "kontrak/reports/report.h"
#include "kontrak/result/verdict.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void show_progress(size_t done, size_t total, const char *activity)
{
    progress_show(stderr, done, total, activity);
}

static void show_exchange(const json_t *exchange)
{
    report_exchange(stderr, exchange);
}

static int read_shard(struct selection *selection, struct invocation *invocation)
{
    const char *text = flag_text(invocation, FLAG_SHARD);
    char *slash, *end;

    if (!text)
        return 0;
    selection->shard_index = strtoul(text, &slash, 10);
    selection->shard_count = strtoul(slash + (*slash == '/'), &end, 10);
    if (text[strspn(text, "0123456789/")] || *end || selection->shard_index == 0 ||
        selection->shard_index > selection->shard_count || selection->shard_count > MAX_SHARDS)
        return error_set(&invocation->err,
                         "--shard takes I/N, such as 1/3, with I from 1 to N and N at most %d", MAX_SHARDS);
    return 0;
}

int cli_audit(struct invocation *invocation, const struct contract_text *first)
{
    struct selection selection = {.only = invocation->flags[FLAG_ONLY],
                                  .skip = invocation->flags[FLAG_SKIP],
                                  .allows_exec = invocation->flags[FLAG_ALLOW_EXEC],
                                  .allows_storm = invocation->flags[FLAG_ALLOW_STORM],
                                  .search = invocation->search};
    bool is_verbose = invocation->flags[FLAG_VERBOSE];
    struct audit_settings settings = {.is_strict = invocation->flags[FLAG_STRICT],
                                      .show_progress =
                                          !is_verbose && isatty(STDERR_FILENO) ? show_progress : NULL,
                                      .show_exchange = is_verbose ? show_exchange : NULL};
    struct contract contract;
    struct plan plan;
    json_t *result;

    if (read_shard(&selection, invocation) < 0 || cli_check_reports(invocation) < 0 ||
        cli_load_contract(&contract, invocation, first) < 0 ||
        plan_make(&plan, invocation->arena, &contract, &selection, &invocation->err) < 0)
        return -1;
    if (invocation->flags[FLAG_DRY_RUN])
        return cli_dry_run(invocation, &plan);
    if (audit_run(&result, &plan, &settings, &invocation->err) < 0)
        return -1;
    progress_clear(stderr);
    return cli_publish(invocation, result);
}

int command_run_files(struct invocation *invocation)
{
    return cli_audit(invocation, NULL);
}
