#include "marks.h"

#include <ctype.h>
#include <string.h>

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789abcdefghijklmnopqrstuvwxyz"

size_t variable_length(const char *text)
{
    return isdigit((unsigned char)*text) ? 0 : strspn(text, NAME_LETTERS);
}

const char *mark_of(struct arena *arena, const char *variable)
{
    return arena_printf(arena, MARK_OPEN "%s" MARK_CLOSE, variable);
}

/* The name in the mark that the text begins with, or NULL. */
static const char *leading_mark(struct arena *arena, const char *text)
{
    if (strncmp(text, MARK_OPEN, strlen(MARK_OPEN)) != 0)
        return NULL;
    const char *name = text + strlen(MARK_OPEN);
    size_t length = variable_length(name);

    if (length == 0 || strncmp(name + length, MARK_CLOSE, strlen(MARK_CLOSE)) != 0)
        return NULL;
    return arena_copy(arena, name, length);
}

const char *mark_name(struct arena *arena, const char *text)
{
    const char *name = leading_mark(arena, text);

    return name && strlen(text) == strlen(mark_of(arena, name)) ? name : NULL;
}

static const struct value *to_template(struct arena *arena, const struct value *string, const void *unused)
{
    (void)unused;
    if (!bytes_contain(value_bytes(string), bytes_of(MARK_OPEN)))
        return string;
    struct buffer text = buffer_new(arena);

    for (const char *at = string->text; at < string->text + string->count;) {
        const char *name = leading_mark(arena, at);

        if (name) {
            buffer_printf(&text, "${env.%s}", name);
            at += strlen(mark_of(arena, name));
        } else if (strncmp(at, MARK_UUID, strlen(MARK_UUID)) == 0) {
            buffer_add_string(&text, "${uuid()}");
            at += strlen(MARK_UUID);
        } else {
            if (at[0] == '$' && at[1] == '{' && !string->is_template)
                buffer_add_char(&text, '$');
            buffer_add_char(&text, *at++);
        }
    }
    struct value *template = value_from_bytes(arena, buffer_bytes(&text));

    template->is_template = true;
    return template;
}

const struct value *marks_to_templates(struct arena *arena, const struct value *tree)
{
    return value_change_scalars(arena, tree, to_template, NULL);
}
