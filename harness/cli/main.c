#include "cli.h"

#include "kontrak/base/suggest.h"
#include "kontrak/result/verdict.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define LOADING_FLAGS (FLAG_BIT(FLAG_VAR) | FLAG_BIT(FLAG_BASE_URL))
#define RUN_FLAGS                                                                                            \
    (LOADING_FLAGS | FLAG_BIT(FLAG_REPORT) | FLAG_BIT(FLAG_ONLY) | FLAG_BIT(FLAG_SKIP) |                     \
     FLAG_BIT(FLAG_STRICT) | FLAG_BIT(FLAG_ALLOW_EXEC) | FLAG_BIT(FLAG_ALLOW_STORM) | FLAG_BIT(FLAG_SHARD) | \
     FLAG_BIT(FLAG_DRY_RUN) | FLAG_BIT(FLAG_VERBOSE))
#define EARLIER_FLAGS (FLAG_BIT(FLAG_BASELINE) | FLAG_BIT(FLAG_FAILED))
#define SEARCH_FLAGS (FLAG_BIT(FLAG_FOR) | FLAG_BIT(FLAG_SEED) | FLAG_BIT(FLAG_SAVE))

const struct command commands[] = {
    {"run", "FILE...", "Audit what the contract describes. Later files merge over earlier ones.", 1, SIZE_MAX,
     RUN_FLAGS | EARLIER_FLAGS, command_run_files, NULL},
    {"explore", "FILE...", "Search random histories for faults that no check names.", 1, SIZE_MAX,
     RUN_FLAGS | SEARCH_FLAGS, command_explore, NULL},
    {"demo", "[FILE...]", "Start the built-in payments API on loopback, and audit it.", 0, SIZE_MAX,
     RUN_FLAGS | EARLIER_FLAGS | SEARCH_FLAGS | FLAG_BIT(FLAG_EXPLORE) | FLAG_BIT(FLAG_FAULT) |
         FLAG_BIT(FLAG_SERVE) | FLAG_BIT(FLAG_CLIENT),
     command_demo, command_demo_help},
    {"init", "", "Print a starter contract, or draft one from OpenAPI or a curl command.", 0, 0,
     FLAG_BIT(FLAG_OPENAPI) | FLAG_BIT(FLAG_OPERATION) | FLAG_BIT(FLAG_CURL) | FLAG_BIT(FLAG_TRY),
     command_init, NULL},
    {"validate", "FILE...", "Load the contract, and send and start nothing.", 1, SIZE_MAX,
     LOADING_FLAGS | FLAG_BIT(FLAG_PRINT), command_validate, NULL},
    {"list", "[GLOB]", "Name the built-in checks.", 0, 1, FLAG_BIT(FLAG_MARKDOWN), command_list, NULL},
    {"explain", "CHECK", "Say what a check does, why, and what it needs, and print its YAML.", 1, 1, 0,
     command_explain, NULL},
    {"report", "RESULT.json...", "Render a saved result again, or merge the results of shards.", 1, SIZE_MAX,
     FLAG_BIT(FLAG_REPORT) | FLAG_BIT(FLAG_BASELINE) | FLAG_BIT(FLAG_VERBOSE), command_report, NULL},
    {"certify", "RESULT.json", "Print a result that passed as a signed DSSE envelope.", 1, 1,
     FLAG_BIT(FLAG_KEY), command_certify, NULL},
    {"verify", "FILE", "Check such an envelope, print what it certifies, and hold it to a policy.", 1, 1,
     FLAG_BIT(FLAG_KEY) | FLAG_BIT(FLAG_POLICY) | FLAG_BIT(FLAG_MAX_AGE), command_verify, NULL},
    {"schema", "", "Print a JSON Schema of the contract, for an editor.", 0, 0, 0, command_schema, NULL},
    {"completions", "SHELL", "Print the completions for bash, zsh or fish.", 1, 1, 0, command_completions,
     NULL},
    {"man", "", "Print the man page, as roff.", 0, 0, 0, command_man, NULL},
};
const size_t command_count = COUNT_OF(commands);

static void print_help(FILE *out)
{
    fputs(
        "kontrak tests how an API, a webhook receiver, a sender or a client copes with real-world noise.\n\n"
        "Usage: kontrak COMMAND [FLAG...]\n\n",
        out);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        int width = fprintf(out, "  %s %s", commands[i].name, commands[i].operands);

        fprintf(out, "%*s%s\n", 25 - width, "", commands[i].summary);
    }
    fputs("\nkontrak COMMAND --help lists its flags, and kontrak --version gives the version.\n"
          "To see a pass and a failure: kontrak demo, then kontrak demo --fault race\n",
          out);
}

static int print_command_help(const struct command *command)
{
    printf("Usage: kontrak %s %s\n\n%s\n\nFlags:\n", command->name, command->operands, command->summary);
    flags_print_help(command);
    if (command->print_more_help)
        command->print_more_help();
    return 0;
}

static int dispatch(struct invocation *invocation, int count, char **words)
{
    struct suggestion suggestion = {.typed = words[0]};

    if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "-V") == 0) {
        puts("kontrak " KONTRAK_VERSION);
        return 0;
    }
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 || strcmp(words[0], "help") == 0) {
        print_help(stdout);
        return 0;
    }
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
        suggestion_offer(&suggestion, command->name);
        if (strcmp(words[0], command->name) != 0)
            continue;
        if (flags_parse(invocation, command, count - 1, words + 1) < 0)
            return -1;
        return invocation->flags[FLAG_HELP] ? print_command_help(command) : command->run(invocation);
    }
    const char *hint = suggestion_hint(invocation->arena, &suggestion);

    return error_set(&invocation->err, "there is no command \"%s\"%s", words[0],
                     *hint ? hint : "; see kontrak --help");
}

int main(int count, char **words)
{
    if (count < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    struct invocation invocation = {.arena = arena_new()};

    cli_prepare_process();
    int status = dispatch(&invocation, count - 1, words + 1);

    /* A reader that has seen enough is no error, but a full disk is. */
    if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        status = error_set(&invocation.err, "cannot write to standard output: %s", strerror(errno));
    if (status < 0)
        fprintf(stderr, "%s", error_render(invocation.arena, &invocation.err));
    arena_free(invocation.arena);
    return status < 0 ? EXIT_USAGE : status;
}
