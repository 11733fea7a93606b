#include "rerun.h"

#include "kontrak/model/evidence.h"
#include "kontrak/result/field.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

/* A shorter value may be in some other variable by chance. */
enum { SHORTEST_TELLING_VALUE = 8 };

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* The exported variable that the value most likely came from, or NULL. */
static const char *variable_holding(struct arena *arena, const char *value, const char *name)
{
    for (char **entry = environ; *entry; entry++) {
        size_t length = 0;

        while (is_name_character((*entry)[length]))
            length++;
        if (length == 0 || isdigit((unsigned char)**entry) || (*entry)[length] != '=' ||
            strcmp(*entry + length + 1, value) != 0)
            continue;
        const char *found = arena_copy(arena, *entry, length);

        if (strcasecmp(found, name) == 0 || strlen(value) >= SHORTEST_TELLING_VALUE)
            return found;
    }
    return NULL;
}

/* With :? the shell stops and names the variable, and does not run with an empty value. */
static void add_variable(struct buffer *line, const char *value, const char *name)
{
    const char *found = variable_holding(line->arena, value, name);

    if (found) {
        buffer_printf(line, "\"${%s:?}\"", found);
        return;
    }
    buffer_add_string(line, "\"${KONTRAK_");
    for (; *name; name++)
        buffer_add(line, is_name_character(*name) ? name : "_", 1);
    buffer_add_string(line, ":?}\"");
}

static bool is_public(struct arena *arena, const struct secrets *secrets, const char *word)
{
    return bytes_equal(secrets_redact(arena, secrets, bytes_of(word)), bytes_of(word));
}

static void add_file(struct buffer *line, const struct secrets *secrets, const char *path, size_t number)
{
    /* A pipe has been read, and its name leads nowhere in the next command. */
    bool is_pipe = strcmp(path, "/dev/stdin") == 0 || strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
                   strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) == 0;

    buffer_add_char(line, ' ');
    if (is_pipe || !is_public(line->arena, secrets, path))
        add_variable(line, path, arena_printf(line->arena, "FILE_%zu", number));
    else
        shell_quote(line, bytes_of(*path == '-' ? arena_printf(line->arena, "./%s", path) : path));
}

/* A value may be a secret that this run never came to use, so it is shown only if the result shows it anyway.
 */
static void add_setting(struct buffer *line, const char *setting, const json_t *contract)
{
    const char *name = arena_copy(line->arena, setting, strcspn(setting, "="));
    const char *value = setting + strlen(name) + 1;
    bool is_shown = field_is(json_object_get(contract, "vars"), name, value);

    buffer_add_string(line, " --var ");
    /* What came from the environment stays there, and out of a CI job's log. */
    if (!*value || (is_shown && !variable_holding(line->arena, value, name))) {
        shell_quote(line, bytes_of(setting));
        return;
    }
    shell_quote(line, bytes_of(name));
    buffer_add_char(line, '=');
    add_variable(line, value, name);
}

const char *rerun_start(struct arena *arena, const struct selection *selection, const struct secrets *secrets,
                        const json_t *contract)
{
    const struct command_line *given = selection->command_line;
    struct buffer line = buffer_new(arena);

    if (!given)
        return NULL;
    shell_quote(&line, bytes_of(is_public(arena, secrets, given->program) ? given->program : "kontrak"));
    buffer_printf(&line, " %s", given->command);
    for (size_t i = 0; i < given->file_count; i++)
        add_file(&line, secrets, given->files[i], i + 1);
    FOR_ITEMS (setting, given->vars)
        add_setting(&line, setting->text, contract);
    if (given->base_url) {
        buffer_add_string(&line, " --base-url ");
        if (is_public(arena, secrets, given->base_url))
            shell_quote(&line, bytes_of(given->base_url));
        else
            add_variable(&line, given->base_url, "BASE_URL");
    }
    FOR_ITEMS (word, given->other_words) {
        buffer_add_char(&line, ' ');
        shell_quote(&line, value_bytes(word));
    }
    return line.data;
}

const char *rerun_command(struct arena *arena, const char *start, const struct job *job)
{
    struct buffer line = buffer_new(arena);

    buffer_printf(&line, "%s --only ", start);
    shell_quote(&line, bytes_of(job_name(arena, job)));
    return line.data;
}
