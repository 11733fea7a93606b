/* The man page's prose is in kontrak.1.in. This file writes the commands, flags and faults into it. */
#include "cli.h"

#include "fill_in.h"
#include "kontrak/demo/demo.h"

#include <ctype.h>

static const char *roff(struct arena *arena, const char *text)
{
    struct buffer out = buffer_new(arena);

    if (*text == '.')
        buffer_add_string(&out, "\\&");
    for (; *text; text++) {
        if (*text == '-')
            buffer_add_string(&out, "\\-");
        else if (*text == '\\')
            buffer_add_string(&out, "\\e");
        else if (*text == '\'')
            buffer_add_string(&out, "\\(aq");
        else
            buffer_add_char(&out, *text);
    }
    return out.data;
}

static const char *sentence(struct arena *arena, const char *phrase)
{
    return roff(arena, arena_printf(arena, "%c%s.", toupper((unsigned char)*phrase), phrase + 1));
}

static void write_command(struct buffer *out, const struct command *command)
{
    struct arena *arena = out->arena;
    size_t listed = 0;

    buffer_printf(out, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(arena, command->name),
                  roff(arena, command->operands), roff(arena, command->summary));
    for (size_t flag = 0; flag < FLAG_COUNT; flag++)
        if (flag != FLAG_HELP && flag_of(command, flag))
            buffer_printf(out, "%s\\fB%s\\fR",
                          listed++ ? ", " : ".br\nOptions: ", roff(arena, flag_of(command, flag)->name));
    if (listed > 0)
        buffer_add_string(out, ".\n");
}

static void write_flag(struct buffer *out, size_t flag)
{
    struct arena *arena = out->arena;
    const struct flag_row *row = NULL;

    for (size_t i = 0; !row && i < command_count; i++)
        row = flag_of(&commands[i], flag);
    if (!row)
        return;
    buffer_add_string(out, ".TP\n");
    if (row->short_name)
        buffer_printf(out, "\\fB%s\\fR, ", roff(arena, row->short_name));
    buffer_printf(out, "\\fB%s\\fR", roff(arena, row->name));
    if (row->argument)
        buffer_printf(out, " \\fI%s\\fR", roff(arena, row->argument));
    buffer_printf(out, "\n%s\n", sentence(arena, row->help));
}

int command_man(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct buffer entries = buffer_new(arena), options = buffer_new(arena), faults = buffer_new(arena);
    struct value *blanks = value_map(arena);

    for (size_t i = 0; i < command_count; i++)
        write_command(&entries, &commands[i]);
    for (size_t flag = 0; flag < FLAG_COUNT; flag++)
        write_flag(&options, flag);
    for (const struct demo_fault *fault = demo_faults; fault->name; fault++)
        buffer_printf(&faults, ".TP\n\\fB%s\\fR (%s)\n%s\n", roff(arena, fault->name),
                      roff(arena, fault->check), sentence(arena, fault->summary));
    value_set(arena, blanks, "VERSION", value_string(arena, KONTRAK_VERSION));
    value_set(arena, blanks, "COMMANDS", value_string(arena, entries.data));
    value_set(arena, blanks, "OPTIONS", value_string(arena, options.data));
    value_set(arena, blanks, "FAULTS", value_string(arena, faults.data));
    fill_in_print(arena, "kontrak.1", blanks);
    return 0;
}
