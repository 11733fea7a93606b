#include "cli.h"

#include "kontrak/engine/audit.h"
#include "kontrak/engine/verdict.h"
#include "kontrak/reports/report.h"

#include <unistd.h>

static void show_progress(size_t done, size_t total, const char *activity)
{
    progress_show(stderr, done, total, activity);
}

/* One that cannot be written does not cost the others. */
static int write_reports(struct invocation *invocation, const json_t *result)
{
    int rc = 0;

    FOR_ITEMS (path, invocation->flags[FLAG_REPORT])
        if (report_write(path->text, result, &invocation->err) < 0)
            rc = -1;
    return rc;
}

int cli_audit(struct invocation *invocation, const struct contract_text *first)
{
    struct selection selection = {.only = invocation->flags[FLAG_ONLY],
                                  .skip = invocation->flags[FLAG_SKIP],
                                  .allows_exec = invocation->flags[FLAG_ALLOW_EXEC],
                                  .allows_storm = invocation->flags[FLAG_ALLOW_STORM]};
    struct audit_settings settings = {.is_strict = invocation->flags[FLAG_STRICT],
                                      .show_progress = isatty(STDERR_FILENO) ? show_progress : NULL};
    struct contract contract;
    struct plan plan;
    json_t *result;

    FOR_ITEMS (path, invocation->flags[FLAG_REPORT])
        if (report_check_path(path->text, &invocation->err) < 0)
            return -1;
    if (cli_load_contract(&contract, invocation, first) < 0 ||
        plan_make(&plan, invocation->arena, &contract, &selection, &invocation->err) < 0 ||
        audit_run(&result, &plan, &settings, &invocation->err) < 0)
        return -1;
    progress_clear(stderr);
    int status = write_reports(invocation, result) < 0 ? -1 : verdict_exit_status(result);

    report_terminal(stdout, result);
    json_decref(result);
    return status;
}

int command_run_files(struct invocation *invocation)
{
    return cli_audit(invocation, NULL);
}
