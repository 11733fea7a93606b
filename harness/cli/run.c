#include "cli.h"

#include "kontrak/base/kept.h"
#include "kontrak/engine/audit.h"
#include "kontrak/explore/search.h"
#include "kontrak/reports/report.h"
#include "kontrak/result/baseline.h"
#include "kontrak/result/field.h"
#include "kontrak/result/verdict.h"

#include <errno.h>
#include <malloc.h>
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

static int read_failed(struct selection *selection, struct invocation *invocation, const char *name)
{
    struct arena *arena = invocation->arena;
    json_t *earlier, *check, *failed = json_kept(arena, json_object());
    size_t i;

    if (cli_read_earlier(&earlier, invocation, FLAG_FAILED, name) < 0)
        return -1;
    json_array_foreach (json_object_get(earlier, "checks"), i, check) {
        const char *key = check_key(arena, check);

        if (field_is(check, "verdict", "fail") || field_is(check, "verdict", "warn") ||
            field_is(check, "verdict", "inconclusive"))
            json_object_set_new(failed, key,
                                json_string(*field_text(check, "subject") ? key : field_text(check, "id")));
    }
    selection->failed = earlier ? failed : NULL;
    return 0;
}

static struct command_line command_line_of(struct invocation *invocation, bool is_demo)
{
    static const enum flag repeated[] = {FLAG_FAULT,  FLAG_EXPLORE,    FLAG_FOR,
                                         FLAG_STRICT, FLAG_ALLOW_EXEC, FLAG_ALLOW_STORM};
    struct arena *arena = invocation->arena;
    struct value *words = value_list(arena);

    for (size_t i = 0; i < COUNT_OF(repeated); i++) {
        FOR_ITEMS (argument, invocation->flags[repeated[i]]) {
            value_append(arena, words, value_string(arena, flag_name(repeated[i])));
            if (*argument->text)
                value_append(arena, words, argument);
        }
    }
    if (invocation->search) {
        value_append(arena, words, value_string(arena, "--seed"));
        value_append(
            arena, words,
            value_string(arena, arena_printf(arena, "%llu", (unsigned long long)invocation->search->seed)));
    }
    const char *command = invocation->search ? "explore" : "run";

    return (struct command_line){.program = program_invocation_name,
                                 .command = is_demo ? "demo" : command,
                                 .base_url = flag_text(invocation, FLAG_BASE_URL),
                                 .files = invocation->operands,
                                 .file_count = invocation->operand_count,
                                 .vars = invocation->flags[FLAG_VAR],
                                 .other_words = words};
}

static bool is_part_of(const char *path, const struct contract *contract, const struct invocation *invocation)
{
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (cli_is_same_file(path, invocation->operands[i]))
            return true;
    FOR_ITEMS (named, contract_named_files(invocation->arena, contract))
        if (cli_is_same_file(path, named->text))
            return true;
    return false;
}

static int spare_contract(struct invocation *invocation, enum flag flag, const struct contract *contract)
{
    FOR_ITEMS (path, invocation->flags[flag])
        if (is_part_of(path->text, contract, invocation))
            return error_set(&invocation->err, "%s would replace %s, which is part of the contract",
                             flag_name(flag), path->text);
    return 0;
}

int cli_audit(struct invocation *invocation, const struct contract_text *first)
{
    struct command_line command_line = command_line_of(invocation, first != NULL);
    struct selection selection = {.command_line = &command_line,
                                  .only = invocation->flags[FLAG_ONLY],
                                  .skip = invocation->flags[FLAG_SKIP],
                                  .allows_exec = invocation->flags[FLAG_ALLOW_EXEC],
                                  .allows_storm = invocation->flags[FLAG_ALLOW_STORM],
                                  .search = invocation->search};
    bool is_verbose = invocation->flags[FLAG_VERBOSE];
    struct audit_settings settings = {.is_strict = invocation->flags[FLAG_STRICT],
                                      .show_progress =
                                          !is_verbose && isatty(STDERR_FILENO) ? show_progress : NULL,
                                      .show_exchange = is_verbose ? show_exchange : NULL};
    struct arena *planning = arena_within(invocation->arena);
    struct contract contract;
    struct plan plan;
    json_t *result, *earlier;

    if (read_shard(&selection, invocation) < 0 || cli_check_reports(invocation) < 0 ||
        cli_load_contract(&contract, invocation, first) < 0)
        return -1;
    const char *name = value_text(value_get(contract.root, "name"));

    if (cli_read_earlier(&earlier, invocation, FLAG_BASELINE, name) < 0 ||
        read_failed(&selection, invocation, name) < 0 ||
        plan_make(&plan, planning, &contract, &selection, &invocation->err) < 0)
        return -1;
    /* Only the plan has read the schemas that steps name. */
    if (spare_contract(invocation, FLAG_REPORT, &contract) < 0 ||
        spare_contract(invocation, FLAG_SAVE, &contract) < 0)
        return -1;
    if (invocation->flags[FLAG_DRY_RUN])
        return cli_dry_run(invocation, &plan);
    if (audit_run(&result, &plan, &settings, &invocation->err) < 0)
        return -1;
    progress_clear(stderr);
    /* What a search has found is still to be saved, and is in the plan's arena. */
    if (!invocation->search)
        arena_free_within(invocation->arena, planning);
    /* A report is rendered into one large block, which cannot use the small ones that were freed. */
    if (invocation->flags[FLAG_REPORT])
        malloc_trim(0);
    if (earlier)
        baseline_apply(result, baseline_from_result(invocation->arena, earlier));
    return cli_publish(invocation, result);
}

int command_run_files(struct invocation *invocation)
{
    return cli_audit(invocation, NULL);
}
