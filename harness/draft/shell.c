#include "shell.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct splitter {
    struct arena *arena;
    const char *text, *at; /* with no carriage return before a line feed */
    struct value *commands, *words;
    struct buffer word;
    bool has_word;
    struct place place; /* of the latest word */
    size_t offset;      /* the same */
    struct error *err;
};

int shell_error(struct error *err, struct place place, const char *cause)
{
    return error_set(err, "%s:%u:%u: %s", place.source->path, place.line, place.column, cause);
}

static int refuse(const struct splitter *splitter, const char *cause)
{
    return shell_error(splitter->err, splitter->place, cause);
}

static void begin_word(struct splitter *splitter)
{
    size_t offset = (size_t)(splitter->at - splitter->text);

    if (splitter->has_word)
        return;
    splitter->has_word = true;
    splitter->word = buffer_new(splitter->arena);
    splitter->place = place_after(splitter->place, splitter->offset, offset);
    splitter->offset = offset;
}

static void end_word(struct splitter *splitter)
{
    if (!splitter->has_word)
        return;
    struct value *word = value_from_bytes(splitter->arena, buffer_bytes(&splitter->word));

    word->place = splitter->place;
    value_append(splitter->arena, splitter->words, word);
    splitter->has_word = false;
}

static void end_command(struct splitter *splitter)
{
    end_word(splitter);
    if (splitter->words->count == 0)
        return;
    value_append(splitter->arena, splitter->commands, splitter->words);
    splitter->words = value_list(splitter->arena);
}

static bool take(struct splitter *splitter, const char *text)
{
    if (strncmp(splitter->at, text, strlen(text)) != 0)
        return false;
    splitter->at += strlen(text);
    return true;
}

/* Space after the sign is a slip that copying often makes. */
static bool take_continuation(struct splitter *splitter, char sign)
{
    if (*splitter->at != sign)
        return false;
    const char *end = splitter->at + 1 + strspn(splitter->at + 1, " \t");

    if (*end && *end != '\n')
        return false;
    splitter->at = *end ? end + 1 : end;
    return true;
}

/* What ends a word or a command outside quotes. Where output goes makes no difference to the request. */
static bool take_separator(struct splitter *splitter, const char *command_ends)
{
    if (take(splitter, " ") || take(splitter, "\t") || take(splitter, "\xc2\xa0")) {
        end_word(splitter);
        return true;
    }
    if (!strchr(command_ends, *splitter->at))
        return false;
    if (*splitter->at == '>' && splitter->has_word && strcmp(splitter->word.data, "2") == 0)
        splitter->has_word = false;
    splitter->at++;
    end_command(splitter);
    return true;
}

static void add_mark(struct splitter *splitter, const char *name, size_t length)
{
    buffer_add_string(&splitter->word, mark_of(splitter->arena, arena_copy(splitter->arena, name, length)));
}

/* One character that is not in single quotes, or the expansion that it begins. */
static int take_expansion(struct splitter *splitter)
{
    const char *at = splitter->at;

    if (take(splitter, "$(uuidgen)") || take(splitter, "`uuidgen`")) {
        buffer_add_string(&splitter->word, MARK_UUID);
    } else if (*at == '`' || take(splitter, "$(")) {
        return refuse(splitter, "this takes the output of a command, and none is run; put in its value");
    } else if (take(splitter, "${")) {
        size_t length = variable_length(splitter->at);

        if (length == 0 || splitter->at[length] != '}')
            return refuse(splitter, "only a plain variable can stand in ${...}; put in its value");
        add_mark(splitter, splitter->at, length);
        splitter->at += length + 1;
    } else if (*at == '$' && variable_length(at + 1) > 0) {
        add_mark(splitter, at + 1, variable_length(at + 1));
        splitter->at += 1 + variable_length(at + 1);
    } else {
        buffer_add_char(&splitter->word, *splitter->at++);
    }
    return 0;
}

static int refuse_open_quote(const struct splitter *splitter)
{
    return refuse(splitter, "a quote in this word is never closed");
}

static int take_double_quoted(struct splitter *splitter)
{
    while (!take(splitter, "\"")) {
        if (!*splitter->at)
            return refuse_open_quote(splitter);
        if (take(splitter, "\\\n"))
            continue;
        if (*splitter->at == '\\' && splitter->at[1] && strchr("\"\\$`", splitter->at[1])) {
            buffer_add_char(&splitter->word, splitter->at[1]);
            splitter->at += 2;
        } else if (take_expansion(splitter) < 0) {
            return -1;
        }
    }
    return 0;
}

static unsigned take_number(struct splitter *splitter, size_t most_digits, int base)
{
    char digits[sizeof "0010ffff"] = "", *end;

    memcpy(digits, splitter->at, strnlen(splitter->at, most_digits));
    digits[strspn(digits, "0123456789abcdefABCDEF")] = '\0';

    unsigned number = (unsigned)strtoul(digits, &end, base);

    splitter->at += end - digits;
    return number;
}

static void add_code_point(struct buffer *out, unsigned code)
{
    int more = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
    static const unsigned leads[] = {0, 0xc0, 0xe0, 0xf0};

    buffer_add_char(out, (char)(leads[more] | code >> (6 * more)));
    while (more-- > 0)
        buffer_add_char(out, (char)(0x80 | (code >> (6 * more) & 0x3f)));
}

/* What follows a backslash in $'...'. */
static void take_escape(struct splitter *splitter)
{
    static const char letters[] = "abefnrtv\\'\"?", meanings[] = "\a\b\033\f\n\r\t\v\\'\"?";
    const char *letter = *splitter->at ? strchr(letters, *splitter->at) : NULL;

    if (letter) {
        buffer_add_char(&splitter->word, meanings[letter - letters]);
        splitter->at++;
    } else if (take(splitter, "x")) {
        buffer_add_char(&splitter->word, (char)take_number(splitter, 2, 16));
    } else if (take(splitter, "u")) {
        unsigned code = take_number(splitter, 4, 16);

        /* Firefox writes a character beyond 16 bits as JavaScript holds it. */
        if (code >> 10 == 0xd800 >> 10 && take(splitter, "\\u"))
            code = 0x10000 + ((code & 0x3ff) << 10) + (take_number(splitter, 4, 16) & 0x3ff);
        add_code_point(&splitter->word, code);
    } else if (take(splitter, "U")) {
        add_code_point(&splitter->word, take_number(splitter, 8, 16));
    } else if (*splitter->at >= '0' && *splitter->at <= '7') {
        buffer_add_char(&splitter->word, (char)take_number(splitter, 3, 8));
    } else {
        buffer_add_char(&splitter->word, '\\');
    }
}

static int take_single_quoted(struct splitter *splitter, bool has_escapes)
{
    while (!take(splitter, "'")) {
        if (!*splitter->at)
            return refuse_open_quote(splitter);
        if (has_escapes && take(splitter, "\\"))
            take_escape(splitter);
        else
            buffer_add_char(&splitter->word, *splitter->at++);
    }
    return 0;
}

static int take_piece(struct splitter *splitter)
{
    begin_word(splitter);
    if (take(splitter, "'"))
        return take_single_quoted(splitter, false);
    if (take(splitter, "$'"))
        return take_single_quoted(splitter, true);
    if (take(splitter, "\""))
        return take_double_quoted(splitter);
    if (take(splitter, "\xe2\x80\x98") || take(splitter, "\xe2\x80\x9c"))
        return refuse(splitter, "this has a curly quote, as editors put in; write ' or \"");
    if (!take(splitter, "\\"))
        return take_expansion(splitter);
    buffer_add_char(&splitter->word, *splitter->at++);
    return 0;
}

static int split_bash(struct splitter *splitter)
{
    while (*splitter->at) {
        /* The second is PowerShell's. */
        if (take_continuation(splitter, '\\') || (!splitter->has_word && take_continuation(splitter, '`')))
            continue;
        if (*splitter->at == '#' && !splitter->has_word)
            splitter->at += strcspn(splitter->at, "\n");
        else if (!take_separator(splitter, "\n;&|>") && take_piece(splitter) < 0)
            return -1;
    }
    return 0;
}

/* The next character once cmd has taken its carets out. After a caret and a line break, one is taken as it
 * is. */
static char take_uncareted(struct splitter *splitter, bool is_plainly_quoted)
{
    if (!is_plainly_quoted && take(splitter, "^"))
        take(splitter, "\n");
    if (!*splitter->at)
        return '\0';
    return *splitter->at++;
}

/* %NAME%, but not two percent escapes. */
static bool take_cmd_variable(struct splitter *splitter)
{
    const char *name = splitter->at + 1;

    if (*splitter->at != '%' || variable_length(name) < 3 || name[variable_length(name)] != '%' ||
        (isxdigit((unsigned char)name[0]) && isdigit((unsigned char)name[1])))
        return false;
    add_mark(splitter, name, variable_length(name));
    splitter->at = name + variable_length(name) + 1;
    return true;
}

/* Browsers double every backslash, and not only those before a quote, so this undoes that. */
static int split_cmd(struct splitter *splitter)
{
    bool is_quoted = false, is_plainly_quoted = false;

    while (*splitter->at) {
        if (!is_quoted && (take_continuation(splitter, '^') || take_separator(splitter, "\n&|>")))
            continue;
        begin_word(splitter);
        if (take_cmd_variable(splitter))
            continue;
        bool is_plain_quote = *splitter->at == '"';
        char character = take_uncareted(splitter, is_plainly_quoted);

        if (character == '"') {
            is_quoted = !is_quoted;
            is_plainly_quoted = is_quoted && is_plain_quote;
        } else if (character == '\\' && (take(splitter, "\"") || take(splitter, "^\""))) {
            buffer_add_char(&splitter->word, '"');
        } else if (character) {
            if (character == '\\' && !take(splitter, "\\"))
                take(splitter, "^\\");
            buffer_add_char(&splitter->word, character);
        }
    }
    return is_quoted ? refuse_open_quote(splitter) : 0;
}

/* Whether a caret outside quotes escapes a quote or a line break. */
static bool is_for_cmd(const char *text)
{
    char quote = '\0';

    for (const char *at = text; *at; at++) {
        if (*at == '\\' && at[1] && quote != '\'')
            at++;
        else if (quote && *at == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *at))
            quote = *at;
        else if (!quote && *at == '^' && (at[1] == '"' || at[1 + strspn(at + 1, " ")] == '\n'))
            return true;
        else if (!quote && *at == '$' && at[1] == '\'')
            return false;
    }
    return false;
}

int shell_split(const struct value **out, struct arena *arena, const struct source *source, struct error *err)
{
    struct source *unix_source = ARENA_NEW(arena, struct source);
    struct buffer text = buffer_new(arena);

    if (memchr(source->text.data, '\0', source->text.length))
        return error_set(err, "%s is not text: it has a NUL byte", source->path);
    for (const char *at = source->text.data; at < source->text.data + source->text.length; at++)
        if (at[0] != '\r' || at[1] != '\n')
            buffer_add_char(&text, *at);
    *unix_source = (struct source){source->path, buffer_bytes(&text)};

    struct splitter splitter = {.arena = arena,
                                .text = text.data,
                                .at = text.data,
                                .commands = value_list(arena),
                                .words = value_list(arena),
                                .place = place_in(unix_source, 0),
                                .err = err};

    if ((is_for_cmd(text.data) ? split_cmd(&splitter) : split_bash(&splitter)) < 0)
        return -1;
    end_command(&splitter);
    *out = splitter.commands;
    return 0;
}
