#include "cli.h"

#include "kontrak/base/suggest.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static const struct flag_row flags[FLAG_COUNT] = {
    [FLAG_REPORT] = {"--report", NULL, "FILE",
                     "also write a .json, .xml (JUnit), .md, .html or .har report; repeatable"},
    [FLAG_ONLY] = {"--only", NULL, "GLOB",
                   "run only the checks that match CHECK or CHECK@SUBJECT; repeatable"},
    [FLAG_SKIP] = {"--skip", NULL, "GLOB",
                   "leave out the checks that match CHECK or CHECK@SUBJECT; repeatable"},
    [FLAG_FAILED] = {"--failed", NULL, "FILE",
                     "run only what failed, warned or was inconclusive in this JSON result"},
    [FLAG_BASELINE] = {"--baseline", NULL, "FILE",
                       "waive the findings that this JSON result has, and fail on new ones"},
    [FLAG_VAR] = {"--var", NULL, "NAME=VALUE", "set a variable; repeatable"},
    [FLAG_BASE_URL] = {"--base-url", NULL, "URL", "use this in place of base_url"},
    [FLAG_STRICT] = {"--strict", NULL, NULL, "let a warning fail the run"},
    [FLAG_ALLOW_EXEC] = {"--allow-exec", NULL, NULL, "let the contract start programs"},
    [FLAG_ALLOW_STORM] = {"--allow-storm", NULL, NULL, "let rate.* flood a target that is not on loopback"},
    [FLAG_SHARD] = {"--shard", NULL, "I/N", "run share I of N; schedule the last after the others"},
    [FLAG_DRY_RUN] = {"--dry-run", NULL, NULL,
                      "print the hosts, the checks and bounds on the traffic; send nothing"},
    [FLAG_VERBOSE] = {"--verbose", "-v", NULL,
                      "print the whole report, and a run's exchanges on standard error"},
    [FLAG_FOR] = {"--for", NULL, "DURATION",
                  "search for this long, 30s unless given; shrinking comes on top"},
    [FLAG_SEED] = {"--seed", NULL, "N", "plan the same moves as an earlier search"},
    [FLAG_SAVE] = {"--save", NULL, "FILE", "write each history that breaks a rule as a check"},
    [FLAG_FAULT] = {"--fault", NULL, "NAME", "turn on one of the faults below; repeatable"},
    [FLAG_EXPLORE] = {"--explore", NULL, NULL, "explore its bookings, in place of the audit"},
    [FLAG_SERVE] = {"--serve", NULL, NULL, "only serve the demo, and print its contract"},
    [FLAG_CLIENT] = {"--client", NULL, "URL", "only run the demo's client, which makes one payment at URL"},
    [FLAG_PRINT] = {"--print", NULL, NULL, "print the merged contract with its defaults, and no secret"},
    [FLAG_KEY] = {"--key", NULL, "PEM", "the file of an Ed25519 key: private to certify, public to verify"},
    [FLAG_POLICY] = {"--policy", NULL, "FILE",
                     "refuse a certificate that does not meet this suite; repeatable"},
    [FLAG_MAX_AGE] = {"--max-age", NULL, "DURATION", "refuse a run that began longer ago, such as 30d"},
    [FLAG_MARKDOWN] = {"--markdown", NULL, NULL, "describe each check in full, as a Markdown page"},
    [FLAG_OPENAPI] = {"--openapi", NULL, "FILE", "draft it from this OpenAPI 3 or Swagger 2.0 document"},
    [FLAG_OPERATION] = {"--operation", NULL, "NAME",
                        "enable this operation, in place of the best few; repeatable"},
    [FLAG_CURL] = {"--curl", NULL, "FILE",
                   "draft it from the curl command in this file; - is standard input"},
    [FLAG_TRY] = {"--try", NULL, NULL, "also send that request, and fill in what the responses prove"},
    [FLAG_HELP] = {"--help", "-h", NULL, "show this help"},
};

_Static_assert(FLAG_COUNT <= sizeof(unsigned) * CHAR_BIT, "a command's flags are the bits of an unsigned");

const struct flag_row *flag_of(const struct command *command, size_t flag)
{
    return flag == FLAG_HELP || (command->flags & FLAG_BIT(flag)) ? &flags[flag] : NULL;
}

const char *flag_name(enum flag flag)
{
    return flags[flag].name;
}

static int find_flag(struct invocation *invocation, const struct command *command, const char *name)
{
    struct suggestion suggestion = {.typed = name};

    for (size_t flag = 0; flag < FLAG_COUNT; flag++) {
        if (!flag_of(command, flag))
            continue;
        if (strcmp(name, flags[flag].name) == 0 ||
            (flags[flag].short_name && strcmp(name, flags[flag].short_name) == 0))
            return (int)flag;
        suggestion_offer(&suggestion, flags[flag].name);
    }
    return error_set(&invocation->err, "%s has no flag %s%s", command->name, name,
                     suggestion_hint(invocation->arena, &suggestion));
}

/* Returns how many words it took, or -1. */
static int take_flag(struct invocation *invocation, const struct command *command, char **words)
{
    size_t length = strcspn(words[0], "=");
    const char *attached = words[0][length] ? words[0] + length + 1 : NULL;
    int flag = find_flag(invocation, command, arena_copy(invocation->arena, words[0], length));

    if (flag < 0)
        return -1;
    const char *argument = "";

    if (flags[flag].argument)
        argument = attached ? attached : words[1];
    if (!argument)
        return error_set(&invocation->err, "%s needs its %s", flags[flag].name, flags[flag].argument);
    if (attached && !flags[flag].argument)
        return error_set(&invocation->err, "%s takes no value", flags[flag].name);
    if (!invocation->flags[flag])
        invocation->flags[flag] = value_list(invocation->arena);
    value_append(invocation->arena, invocation->flags[flag], value_string(invocation->arena, argument));
    return flags[flag].argument && !attached ? 2 : 1;
}

int flags_parse(struct invocation *invocation, const struct command *command, int count, char **words)
{
    const char **operands = ARENA_ARRAY(invocation->arena, const char *, (size_t)count + 1);
    bool flags_ended = false;

    invocation->operands = operands;
    for (int at = 0, taken; at < count; at += taken) {
        taken = 1;
        if (flags_ended || words[at][0] != '-' || !words[at][1])
            operands[invocation->operand_count++] = words[at];
        else if (strcmp(words[at], "--") == 0)
            flags_ended = true;
        else if ((taken = take_flag(invocation, command, words + at)) < 0)
            return -1;
    }
    if (invocation->flags[FLAG_HELP] || (invocation->operand_count >= command->least_operands &&
                                         invocation->operand_count <= command->most_operands))
        return 0;
    return error_set(&invocation->err, "usage: kontrak %s %s", command->name, command->operands);
}

void flags_print_help(const struct command *command)
{
    for (size_t flag = 0; flag < FLAG_COUNT; flag++) {
        if (!flag_of(command, flag))
            continue;
        const char *short_name = flags[flag].short_name;
        int width = printf("  %s%s%s %s", short_name ? short_name : "", short_name ? ", " : "",
                           flags[flag].name, flags[flag].argument ? flags[flag].argument : "");

        printf("%*s%s\n", 22 - width, "", flags[flag].help);
    }
}

const char *flag_text(const struct invocation *invocation, enum flag flag)
{
    const struct value *given = invocation->flags[flag];

    return given ? given->items[given->count - 1]->text : NULL;
}

const char *const *flag_texts(const struct invocation *invocation, enum flag flag)
{
    const struct value *given = invocation->flags[flag];
    const char **texts = ARENA_ARRAY(invocation->arena, const char *, value_count(given));

    for (size_t i = 0; i < value_count(given); i++)
        texts[i] = given->items[i]->text;
    return texts;
}
