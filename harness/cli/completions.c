/* Each shell's script is in completions.SHELL.in. This file writes the commands and flags into it. */
#include "cli.h"

#include "fill_in.h"
#include "kontrak/demo/demo.h"
#include "kontrak/engine/catalogue.h"

#include <string.h>

/* What an operand or a flag's argument is completed from, by how the help spells it. */
static const char *source_for(const char *placeholder)
{
    static const struct {
        const char *part, *source;
    } sources[] = {{"FILE", "files"},  {".json", "files"},  {"PEM", "files"},
                   {"GLOB", "checks"}, {"CHECK", "checks"}, {"SHELL", "shells"}};

    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (strstr(placeholder, sources[i].part))
            return sources[i].source;
    return "nothing";
}

static const char *argument_source(const struct command *command, size_t flag)
{
    return flag == FLAG_FAULT ? "faults" : source_for(flag_of(command, flag)->argument);
}

/* For the inside of single quotes, with a backslash before each `special` character. */
static const char *escaped(struct arena *arena, const char *text, const char *special)
{
    struct buffer out = buffer_new(arena);

    for (; *text; text++) {
        if (strchr(special, *text))
            buffer_add_char(&out, '\\');
        if (*text == '\'')
            buffer_add_string(&out, "'\\'");
        buffer_add_char(&out, *text);
    }
    return out.data;
}

static void write_bash(struct buffer *out, const struct command *command)
{
    struct buffer names = buffer_new(out->arena), arguments = buffer_new(out->arena);

    for (size_t flag = 0; flag < FLAG_COUNT; flag++) {
        const struct flag_row *row = flag_of(command, flag);

        if (!row)
            continue;
        buffer_printf(&names, "%s%s", names.length ? " " : "", row->name);
        if (row->argument)
            buffer_printf(&arguments, " [%s]=%s", row->name, argument_source(command, flag));
        if (row->argument && row->short_name)
            buffer_printf(&arguments, " [%s]=%s", row->short_name, argument_source(command, flag));
    }
    buffer_printf(out, "    %s)\n        source=%s flags='%s'\n        arguments=(%s )\n        ;;\n",
                  command->name, source_for(command->operands), names.data, arguments.data);
}

static void write_zsh_flag(struct buffer *out, const struct command *command, size_t flag, const char *name)
{
    const struct flag_row *row = flag_of(command, flag);
    const char *help = escaped(out->arena, row->help, "\\[]");

    if (row->argument)
        buffer_printf(out, "            '*%s=[%s]:%s:_kontrak_%s' \\\n", name, help,
                      escaped(out->arena, row->argument, ":"), argument_source(command, flag));
    else
        buffer_printf(out, "            '%s[%s]' \\\n", name, help);
}

static void write_zsh(struct buffer *out, const struct command *command)
{
    buffer_printf(out, "    %s)\n        _arguments -S \\\n", command->name);
    for (size_t flag = 0; flag < FLAG_COUNT; flag++) {
        const struct flag_row *row = flag_of(command, flag);

        if (row)
            write_zsh_flag(out, command, flag, row->name);
        if (row && row->short_name)
            write_zsh_flag(out, command, flag, row->short_name);
    }
    buffer_printf(out, "            '%s:operand:_kontrak_%s'\n        ;;\n",
                  command->most_operands > 1 ? "*" : "1", source_for(command->operands));
}

static const char *fish_options(struct arena *arena, const char *source)
{
    if (strcmp(source, "files") == 0)
        return " -F";
    return strcmp(source, "nothing") == 0 ? " -f" : arena_printf(arena, " -f -a '(__kontrak_%s)'", source);
}

static void write_fish(struct buffer *out, const struct command *command)
{
    struct arena *arena = out->arena;
    const char *start =
        arena_printf(arena, "complete -c kontrak -n '__kontrak_command_is %s'", command->name);

    buffer_printf(out, "\ncomplete -c kontrak -n __kontrak_needs_command -f -a %s -d '%s'\n%s%s\n",
                  command->name, escaped(arena, command->summary, "\\"), start,
                  fish_options(arena, source_for(command->operands)));
    for (size_t flag = 0; flag < FLAG_COUNT; flag++) {
        const struct flag_row *row = flag_of(command, flag);

        if (!row)
            continue;
        buffer_printf(out, "%s -l %s", start, row->name + strlen("--"));
        if (row->short_name)
            buffer_printf(out, " -s %s", row->short_name + strlen("-"));
        if (row->argument)
            buffer_printf(out, " -r%s", fish_options(arena, argument_source(command, flag)));
        buffer_printf(out, " -d '%s'\n", escaped(arena, row->help, "\\"));
    }
}

/* Each writes one of the words that may be offered, with what it means where the shell can show that. */
static void offer_bash(struct buffer *out, const char *word, const char *meaning)
{
    (void)meaning;
    buffer_printf(out, "\n        %s", word);
}

static void offer_zsh(struct buffer *out, const char *word, const char *meaning)
{
    buffer_printf(out, "\n        '%s:%s'", word, escaped(out->arena, meaning, "\\"));
}

static void offer_fish(struct buffer *out, const char *word, const char *meaning)
{
    buffer_printf(out, " \\\n        %s '%s'", word, escaped(out->arena, meaning, "\\"));
}

static const struct shell {
    const char *name;
    void (*write_command)(struct buffer *out, const struct command *command);
    void (*offer)(struct buffer *out, const char *word, const char *meaning);
} shells[] = {
    {"bash", write_bash, offer_bash},
    {"zsh", write_zsh, offer_zsh},
    {"fish", write_fish, offer_fish},
};

static void print_script(struct arena *arena, const struct shell *shell, const struct value *checks)
{
    struct buffer names = buffer_new(arena), flags = buffer_new(arena), ids = buffer_new(arena);
    struct buffer faults = buffer_new(arena), shell_names = buffer_new(arena);
    struct value *blanks = value_map(arena);

    for (size_t i = 0; i < command_count; i++) {
        shell->offer(&names, commands[i].name, commands[i].summary);
        shell->write_command(&flags, &commands[i]);
    }
    FOR_ITEMS (check, checks)
        shell->offer(&ids, check_id(check), value_text(value_get(check, "title")));
    for (const struct demo_fault *fault = demo_faults; fault->name; fault++)
        shell->offer(&faults, fault->name, fault->summary);
    for (size_t i = 0; i < COUNT_OF(shells); i++)
        buffer_printf(&shell_names, "%s%s", i ? " " : "", shells[i].name);
    value_set(arena, blanks, "COMMANDS", value_string(arena, names.data));
    value_set(arena, blanks, "FLAGS", value_string(arena, flags.data));
    value_set(arena, blanks, "CHECKS", value_string(arena, ids.data));
    value_set(arena, blanks, "FAULTS", value_string(arena, faults.data));
    value_set(arena, blanks, "SHELLS", value_string(arena, shell_names.data));
    fill_in_print(arena, arena_printf(arena, "completions.%s", shell->name), blanks);
}

int command_completions(struct invocation *invocation)
{
    struct catalogue catalogue;

    if (catalogue_load(&catalogue, invocation->arena, &invocation->err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        if (strcmp(invocation->operands[0], shells[i].name) == 0) {
            print_script(invocation->arena, &shells[i], catalogue.checks);
            return 0;
        }
    }
    return error_set(&invocation->err, "there are no completions for \"%s\"; choose bash, zsh or fish",
                     invocation->operands[0]);
}
