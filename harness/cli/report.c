#include "cli.h"

#include "kontrak/data/document.h"
#include "kontrak/reports/report.h"
#include "kontrak/result/merge.h"
#include "kontrak/result/stored.h"
#include "kontrak/result/verdict.h"

int cli_check_reports(struct invocation *invocation)
{
    FOR_ITEMS (path, invocation->flags[FLAG_REPORT])
        if (report_check_path(path->text, &invocation->err) < 0)
            return -1;
    return 0;
}

int cli_publish(struct invocation *invocation, json_t *result)
{
    int status = verdict_exit_status(result);

    /* One that cannot be written does not cost the others. */
    FOR_ITEMS (path, invocation->flags[FLAG_REPORT])
        if (report_write(path->text, result, &invocation->err) < 0)
            status = -1;
    report_terminal(stdout, result);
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

int command_report(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct named_result *parts = ARENA_ARRAY(arena, struct named_result, invocation->operand_count);
    json_t *merged;

    if (cli_check_reports(invocation) < 0)
        return -1;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        parts[i].name = invocation->operands[i];
        if (read_result(&parts[i], arena, &invocation->err) < 0)
            return -1;
    }
    if (results_merge(&merged, parts, invocation->operand_count, &invocation->err) < 0)
        return -1;
    return cli_publish(invocation, merged);
}
