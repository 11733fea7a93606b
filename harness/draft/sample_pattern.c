/* Spells out a regular expression: the first of its alternatives, and the fewest repeats. The caller checks
 * the result, so lookarounds and back references are simply passed over. */
#include "sample.h"

#include "kontrak/data/regex.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PATTERN_LENGTH = 1024, MAX_TEXT_LENGTH = 4096 };

struct speller {
    struct arena *arena;
    const char *at;
    size_t stretch;
    bool is_lost;
};

/* PCRE2 knows best which characters a class or an escape stands for. */
static void spell_one_of(struct buffer *out, struct speller *speller, struct bytes atom)
{
    static const char characters[] =
        "1aA234567890bcdefghijklmnopqrstuvwxyzBCDEFGHIJKLMNOPQRSTUVWXYZ-_.:/@+ !\"#$%&'()*,;<=>?[\\]^`{|}~";
    struct arena *scratch = arena_new();
    const struct regex *regex;
    struct error unused;
    const char *at = regex_compile(&regex, scratch, atom, &unused) == 0 ? characters : "";

    while (*at && regex_search(regex, (struct bytes){at, 1}, NULL) != REGEX_MATCH)
        at++;
    buffer_add(out, *at ? at : "a", 1);
    arena_free(scratch);
    speller->at = atom.data + atom.length;
}

static size_t class_length(const char *class)
{
    size_t length = 1;

    while (class[length] && class[length] != ']')
        length += class[length] == '\\' && class[length + 1] ? 2 : 1;
    return length + (class[length] ? 1 : 0);
}

static size_t escape_length(const char *escape)
{
    if (escape[1] && strchr("pPxu", escape[1]) && escape[2] == '{' && strchr(escape, '}'))
        return strcspn(escape, "}") + 1;
    if (escape[1] == 'u')
        return strnlen(escape, strlen("\\u0000"));
    if (escape[1] == 'x')
        return strnlen(escape, strlen("\\x00"));
    return strnlen(escape, 2);
}

static void spell_alternatives(struct buffer *out, struct speller *speller);

static void spell_group(struct buffer *out, struct speller *speller)
{
    const char *head = ++speller->at;
    struct buffer unused = buffer_new(speller->arena);
    size_t mark = *head == '?' ? strcspn(head, ":=!>)") : 0, stretch = speller->stretch;
    bool is_lookaround = mark > 0 && (head[mark] == '=' || head[mark] == '!');

    speller->at += mark + (mark > 0 && head[mark] && head[mark] != ')' ? 1 : 0);
    spell_alternatives(is_lookaround ? &unused : out, speller);
    speller->stretch = is_lookaround ? stretch : speller->stretch;
    speller->at += *speller->at ? 1 : 0;
}

static void spell_atom(struct buffer *out, struct speller *speller)
{
    const char *at = speller->at;

    if (*at == '(') {
        spell_group(out, speller);
    } else if (*at == '\\' && at[1] && strchr("bBAZz", at[1])) {
        speller->at += 2;
    } else if (*at == '[') {
        spell_one_of(out, speller, (struct bytes){at, class_length(at)});
    } else if (*at == '\\') {
        spell_one_of(out, speller, (struct bytes){at, escape_length(at)});
    } else if (*at == '.') {
        spell_one_of(out, speller, (struct bytes){at, 1});
    } else {
        while (((unsigned char)*++speller->at & 0xc0) == 0x80)
            continue;
        buffer_add(out, at, *at == '^' || *at == '$' ? 0 : (size_t)(speller->at - at));
    }
}

static void read_repeats(size_t *least, size_t *most, struct speller *speller)
{
    const char *at = speller->at;
    char *end;

    *least = *most = 1;
    if (*at == '{' && isdigit((unsigned char)at[1])) {
        *least = *most = strtoul(at + 1, &end, 10);
        if (*end == ',')
            *most = isdigit((unsigned char)*++end) ? strtoul(end, &end, 10) : SIZE_MAX;
        speller->at = end + (*end ? 1 : 0);
    } else if (*at && strchr("*+?", *at)) {
        *least = *at == '+';
        *most = *at == '?' ? 0 : SIZE_MAX;
        speller->at++;
    }
    if (speller->at > at && (*speller->at == '?' || *speller->at == '+'))
        speller->at++;
}

static void spell_sequence(struct buffer *out, struct speller *speller)
{
    while (*speller->at && !strchr("|)", *speller->at)) {
        struct buffer atom = buffer_new(speller->arena);
        size_t least, most, stretch = speller->stretch;

        spell_atom(&atom, speller);
        read_repeats(&least, &most, speller);
        speller->stretch = least == 0 ? stretch : speller->stretch;
        for (size_t i = 0;
             atom.length > 0 && !speller->is_lost && (i < least || (i < most && speller->stretch > 0)); i++) {
            if (i >= least)
                speller->stretch -= atom.length < speller->stretch ? atom.length : speller->stretch;
            buffer_add(out, atom.data, atom.length);
            speller->is_lost = out->length > MAX_TEXT_LENGTH;
        }
    }
}

static void spell_alternatives(struct buffer *out, struct speller *speller)
{
    spell_sequence(out, speller);
    for (size_t stretch = speller->stretch; *speller->at == '|'; speller->stretch = stretch) {
        struct buffer unused = buffer_new(speller->arena);

        speller->at++;
        spell_sequence(&unused, speller);
    }
}

const char *sample_pattern(struct arena *arena, const char *pattern, size_t stretch)
{
    struct speller speller = {arena, pattern, stretch, strlen(pattern) > MAX_PATTERN_LENGTH};
    struct buffer text = buffer_new(arena);

    if (!speller.is_lost)
        spell_alternatives(&text, &speller);
    return speller.is_lost ? NULL : text.data;
}
