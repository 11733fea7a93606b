#include "cli.h"

#include "kontrak/data/document.h"
#include "kontrak/reports/report.h"
#include "kontrak/result/baseline.h"
#include "kontrak/result/field.h"
#include "kontrak/result/merge.h"
#include "kontrak/result/stored.h"
#include "kontrak/result/verdict.h"

#include <string.h>
#include <sys/stat.h>

bool cli_is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                 first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

int cli_check_reports(struct invocation *invocation)
{
    const char *baseline = flag_text(invocation, FLAG_BASELINE);

    FOR_ITEMS (path, invocation->flags[FLAG_REPORT]) {
        if (baseline && cli_is_same_file(baseline, path->text))
            return error_set(&invocation->err,
                             "--report would replace the baseline %s, and so accept every new finding; write "
                             "the report to another file",
                             baseline);
        if (report_check_path(path->text, &invocation->err) < 0)
            return -1;
    }
    return 0;
}

int cli_publish(struct invocation *invocation, json_t *result)
{
    int status = verdict_exit_status(result);

    /* One that cannot be written does not cost the others. */
    FOR_ITEMS (path, invocation->flags[FLAG_REPORT])
        if (report_write(path->text, result, &invocation->err) < 0)
            status = -1;
    report_terminal(stdout, result, invocation->flags[FLAG_VERBOSE] != NULL);
    json_decref(result);
    return status;
}

static void release(void *arena)
{
    arena_free(arena);
}

/* The text may be large, so it is kept only if an error points into it. */
static int read_result(struct named_result *part, struct arena *arena, struct error *err)
{
    struct arena *reading = arena_new();
    struct source *file = ARENA_NEW(reading, struct source);

    if (document_text(file, reading, part->name, RESULT_MAX_BYTES, err) < 0 ||
        stored_result(&part->result, arena, file, err) < 0) {
        arena_defer(arena, release, reading);
        return -1;
    }
    arena_free(reading);
    return 0;
}

int cli_read_earlier(json_t **out, struct invocation *invocation, enum flag flag, const char *name)
{
    struct named_result earlier = {flag_text(invocation, flag), NULL};

    if (value_count(invocation->flags[flag]) > 1)
        return error_set(&invocation->err, "%s takes one result; merge them first with kontrak report",
                         flag_name(flag));
    if (earlier.name && read_result(&earlier, invocation->arena, &invocation->err) < 0)
        return -1;
    const char *its_name = field_text(earlier.result, "name");

    /* A name that held a secret cannot be compared. */
    if (name && *name && *its_name && strcmp(name, its_name) != 0 && !strstr(its_name, "[redacted]"))
        return error_set(&invocation->err, "%s is the result of another contract, named \"%s\"", earlier.name,
                         its_name);
    *out = earlier.result;
    return 0;
}

int command_report(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct named_result *parts = ARENA_ARRAY(arena, struct named_result, invocation->operand_count);
    json_t *merged, *earlier;

    if (cli_check_reports(invocation) < 0)
        return -1;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        parts[i].name = invocation->operands[i];
        if (read_result(&parts[i], arena, &invocation->err) < 0)
            return -1;
    }
    if (cli_read_earlier(&earlier, invocation, FLAG_BASELINE, field_text(parts[0].result, "name")) < 0 ||
        results_merge(&merged, parts, invocation->operand_count, &invocation->err) < 0)
        return -1;
    if (earlier)
        baseline_apply(merged, baseline_from_result(arena, earlier));
    return cli_publish(invocation, merged);
}
