#include "kontrak/draft/words.h"

#include "kontrak/base/character.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NAME_LENGTH = 96 };

const char *words_folded(struct arena *arena, const char *name)
{
    struct buffer folded = buffer_new(arena);

    for (; name && *name; name++)
        if (isalnum((unsigned char)*name))
            buffer_add_char(&folded, (char)tolower((unsigned char)*name));
    return folded.data;
}

static bool starts_word(const unsigned char *at)
{
    return !isalnum(at[-1]) || (isupper(at[0]) && (!isupper(at[-1]) || islower(at[1])));
}

const char *words_snake(struct arena *arena, const char *name)
{
    struct buffer snake = buffer_new(arena);

    for (const unsigned char *at = (const unsigned char *)name; at && *at && snake.length < MAX_NAME_LENGTH;
         at++) {
        if (!isalnum(*at))
            continue;
        if (snake.length > 0 && starts_word(at))
            buffer_add_char(&snake, '_');
        buffer_add_char(&snake, (char)tolower(*at));
    }
    return snake.data;
}

const char *words_upper(struct arena *arena, const char *name)
{
    char *upper = arena_strdup(arena, words_snake(arena, name));

    for (char *at = upper; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return upper;
}

const char *words_first(struct arena *arena, const char *name)
{
    const char *snake = words_snake(arena, name);

    return arena_copy(arena, snake, strcspn(snake, "_"));
}

const char *words_last(struct arena *arena, const char *name)
{
    const char *snake = words_snake(arena, name), *gap = strrchr(snake, '_');

    return gap ? gap + 1 : snake;
}

const char *words_singular(struct arena *arena, const char *noun)
{
    static const char *const endings[][2] = {{"ies", "y"}, {"sses", "ss"}, {"ches", "ch"}, {"xes", "x"},
                                             {"ss", "ss"}, {"us", "us"},   {"s", ""}};

    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (strlen(noun) > strlen(endings[i][0]) && text_ends_with(noun, endings[i][0]))
            return arena_printf(arena, "%.*s%s", (int)(strlen(noun) - strlen(endings[i][0])), noun,
                                endings[i][1]);
    return noun;
}

int words_rank(const char *list, const char *word)
{
    for (int rank = 0; *list; rank++) {
        size_t length = strcspn(list, " ");

        if (bytes_equal((struct bytes){list, length}, bytes_of(word)))
            return rank;
        list += length + strspn(list + length, " ");
    }
    return -1;
}

bool words_have(const char *list, const char *word)
{
    return words_rank(list, word) >= 0;
}

bool words_meet(struct arena *arena, const char *list, const char *name)
{
    char *rest = arena_strdup(arena, words_snake(arena, name));

    for (const char *word; (word = strsep(&rest, "_"));)
        if (words_have(list, word))
            return true;
    return false;
}

bool text_mentions(const char *text, const char *part)
{
    return text && strcasestr(text, part);
}

bool text_ends_with(const char *text, const char *ending)
{
    return strlen(text) >= strlen(ending) && strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

bool text_is_header_name(const char *text)
{
    for (const char *at = text; at && *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-!#$%&'*+.^_`|~", *at))
            return false;
    return text && *text;
}

bool text_is_one_line(struct bytes text)
{
    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)text.data[i] < ' ')
            return false;
    return text.length > 0;
}

const char *text_on_one_line(struct arena *arena, struct bytes text, size_t max_length)
{
    struct buffer line = buffer_new(arena);
    size_t at = 0;

    while (at < text.length && at < max_length) {
        struct character character = character_at(text, at);

        if (character.is_showable)
            buffer_add(&line, text.data + at, character.length);
        else
            buffer_add_char(&line, ' ');
        at += character.length;
    }
    while (line.length > 0 && line.data[line.length - 1] == ' ')
        line.length--;
    return arena_printf(arena, "%.*s%s", (int)line.length, line.data, at < text.length ? "..." : "");
}

bool text_is_uuid(const char *text)
{
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

    if (!text || strlen(text) != strlen(form))
        return false;
    for (size_t i = 0; form[i]; i++)
        if (form[i] == '-' ? text[i] != '-' : !isxdigit((unsigned char)text[i]))
            return false;
    return true;
}
