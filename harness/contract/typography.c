#include "typography.h"

#include <string.h>

static bool has_at(const struct value *string, size_t at, const char *mark)
{
    return strncmp(string->text + at, mark, strlen(mark)) == 0;
}

static bool ends_with(const struct value *string, const char *mark)
{
    return string->count >= strlen(mark) && has_at(string, string->count - strlen(mark), mark);
}

static bool has_curly_quotes(const struct value *string)
{
    return (has_at(string, 0, "“") || has_at(string, 0, "‘") || has_at(string, 0, "„")) &&
           (ends_with(string, "”") || ends_with(string, "’") || ends_with(string, "“"));
}

/* Where YAML's own spaces go: at either end, or after what was meant as a key or a list's dash. */
static bool has_stray(const struct value *string, const char *space)
{
    size_t word = strcspn(string->text, ": ");

    return has_at(string, 0, space) || ends_with(string, space) ||
           (has_at(string, word, ":") && has_at(string, word + 1, space)) ||
           (has_at(string, 0, "-") && has_at(string, 1, space));
}

int typography_check(const struct value *tree, struct error *err)
{
    FOR_ITEMS (item, tree)
        if (typography_check(item, err) < 0)
            return -1;
    FOR_MEMBERS (member, tree)
        if (typography_check(member->key, err) < 0 || typography_check(member->value, err) < 0)
            return -1;
    if (!tree->is_unquoted)
        return 0;
    if (has_curly_quotes(tree))
        return error_at(err, tree->place,
                        "YAML takes curly quotes as part of the text; put straight quotes in their place, or "
                        "around them");
    if (has_stray(tree, "\u00a0") || has_stray(tree, "\u202f"))
        return error_at(err, tree->place, "this has a non-breaking space; retype it as a plain one");
    if (has_stray(tree, "\u200b") || has_stray(tree, "\ufeff"))
        return error_at(err, tree->place, "this has an invisible zero-width space; retype the line");
    return 0;
}
