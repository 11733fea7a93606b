/* The command line. Each command has a file, and a row in the table in main.c. */
#pragma once

#include "kontrak/engine/plan.h"

#include <jansson.h>

/* Each flag has a row in the table in flags.c. */
enum flag {
    FLAG_REPORT,
    FLAG_ONLY,
    FLAG_SKIP,
    FLAG_FAILED,
    FLAG_BASELINE,
    FLAG_VAR,
    FLAG_BASE_URL,
    FLAG_STRICT,
    FLAG_ALLOW_EXEC,
    FLAG_ALLOW_STORM,
    FLAG_SHARD,
    FLAG_DRY_RUN,
    FLAG_VERBOSE,
    FLAG_FOR,
    FLAG_SEED,
    FLAG_SAVE,
    FLAG_FAULT,
    FLAG_EXPLORE,
    FLAG_SERVE,
    FLAG_CLIENT,
    FLAG_PRINT,
    FLAG_KEY,
    FLAG_POLICY,
    FLAG_MAX_AGE,
    FLAG_OPENAPI,
    FLAG_OPERATION,
    FLAG_CURL,
    FLAG_TRY,
    FLAG_MARKDOWN,
    FLAG_HELP,
    FLAG_COUNT,
};

#define FLAG_BIT(flag) (1U << (flag))

struct invocation {
    struct arena *arena;
    const char *const *operands;
    size_t operand_count;
    struct value *flags[FLAG_COUNT]; /* a list of what each was given, or NULL */
    struct search *search;           /* while it explores */
    struct error err;
};

struct command {
    const char *name, *operands, *summary;
    size_t least_operands, most_operands;
    unsigned flags;
    /* Returns the exit status, or -1 with the invocation's error filled in. */
    int (*run)(struct invocation *invocation);
    void (*print_more_help)(void);
};

extern const struct command commands[];
extern const size_t command_count;

struct flag_row {
    const char *name, *short_name, *argument, *help;
};

/* NULL if the command does not take the flag. */
const struct flag_row *flag_of(const struct command *command, size_t flag);
const char *flag_name(enum flag flag);
int flags_parse(struct invocation *invocation, const struct command *command, int count, char **words);
void flags_print_help(const struct command *command);
/* The last that it was given, or NULL. */
const char *flag_text(const struct invocation *invocation, enum flag flag);
/* All that it was given. */
const char *const *flag_texts(const struct invocation *invocation, enum flag flag);

void cli_prepare_process(void);

/* The operands are its files, which go over `first` if that is not NULL. */
int cli_load_contract(struct contract *out, struct invocation *invocation, const struct contract_text *first);
int cli_audit(struct invocation *invocation, const struct contract_text *first);
int cli_explore(struct invocation *invocation, const struct contract_text *first);
int cli_dry_run(struct invocation *invocation, const struct plan *plan);
bool cli_is_same_file(const char *a, const char *b);
int cli_check_reports(struct invocation *invocation);
/* The result that the flag names, or NULL without the flag. Refuses one of a contract with another name. */
int cli_read_earlier(json_t **out, struct invocation *invocation, enum flag flag, const char *name);
/* Writes the reports, frees the result, and gives the exit status. */
int cli_publish(struct invocation *invocation, json_t *result);

int command_list(struct invocation *invocation);
int command_explain(struct invocation *invocation);
int command_report(struct invocation *invocation);
int command_schema(struct invocation *invocation);
int command_completions(struct invocation *invocation);
int command_man(struct invocation *invocation);
int command_certify(struct invocation *invocation);
int command_verify(struct invocation *invocation);
int command_run_files(struct invocation *invocation);
int command_explore(struct invocation *invocation);
int command_init(struct invocation *invocation);
int command_validate(struct invocation *invocation);
int command_demo(struct invocation *invocation);
void command_demo_help(void);
