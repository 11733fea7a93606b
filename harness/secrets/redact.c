/* Secrets are kept only as written. A text is searched as it is, then again under each decoding, and what is
 * found is carried back to the bytes that it came from. So any mix of escapes costs the same few passes. */
#include "kontrak/secrets/redact.h"

#include "kontrak/base/character.h"
#include "kontrak/secrets/names.h"
#include "named.h"
#include "secret_kind.h"
#include "secrets.h"
#include "unescape.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { MOST_LAYERS = 3, BASE64 = 'b' };
/* Escapes make a secret longer: each byte of it may be \\\\u0041, say. */
enum { PART_BYTES = 1 << 20, MOST_GROWTH = 16 };

/* The layers that are taken off, outermost first: backslash escapes, percent escapes and base64. Every prefix
 * counts too. It is a list, since trying all orders would let a hostile text cost hundreds of passes. */
static const char *const layerings[] = {"\\\\\\", "\\\\%", "\\\\b", "\\%b", "\\b%",
                                        "%%",     "%\\",   "%b",    "b%",   "b\\"};

struct search {
    const struct secrets *secrets;
    bool only_distinctive;
    bool takes_names;             /* whatever stands under a sensitive name counts too */
    char layers[MOST_LAYERS + 1]; /* taken off so far */
};

struct secrets *secrets_new(struct arena *arena)
{
    struct secrets *secrets = ARENA_NEW(arena, struct secrets);

    *secrets = (struct secrets){.arena = arena,
                                .shortest = SIZE_MAX,
                                .learned = {arena, .is_searched_for = true},
                                .spared.arena = arena};
    return secrets;
}

void secrets_each_spelling(struct secrets *secrets, struct bytes text,
                           void (*add)(struct secrets *, struct bytes))
{
    /* A form turns a space into a plus and back. A command's words are quoted before they are redacted. */
    static const struct {
        char from;
        const char *to;
    } changes[] = {{' ', "+"}, {'+', " "}, {'\'', "'\\''"}};

    add(secrets, text);
    for (size_t change = 0; change < COUNT_OF(changes); change++) {
        if (!memchr(text.data, changes[change].from, text.length))
            continue;
        struct buffer respelled = buffer_new(arena_new());

        for (size_t i = 0; i < text.length; i++) {
            if (text.data[i] == changes[change].from)
                buffer_add_string(&respelled, changes[change].to);
            else
                buffer_add_char(&respelled, text.data[i]);
        }
        add(secrets, buffer_bytes(&respelled));
        arena_free(respelled.arena);
    }
}

static void add_declared(struct secrets *secrets, struct bytes text)
{
    struct secret kept = {.text = {arena_copy(secrets->arena, text.data, text.length), text.length}};

    ARENA_PUSH(secrets->arena, secrets->items, secrets->count, kept);
}

void secrets_add(struct secrets *secrets, struct bytes secret)
{
    size_t first = secrets->count;

    if (secret.length == 0)
        return;
    for (size_t i = 0; i < secrets->count; i++)
        if (bytes_equal(secrets->items[i].text, secret))
            return;
    secrets_each_spelling(secrets, secret, add_declared);
    for (size_t i = first; i < secrets->count; i++) {
        secrets->items[i].is_distinctive = secret_is_distinctive(secret);
        secrets->items[i].is_wordlike = secret_is_wordlike(secret);
    }
    if (secret.length < secrets->shortest)
        secrets->shortest = secret.length;
    if (secret.length > secrets->longest)
        secrets->longest = secret.length;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t shortest_of(const struct secrets *secrets)
{
    return secrets->learned.count > 0 ? least(secrets->shortest, TEXT_SET_SHORTEST) : secrets->shortest;
}

/* Base64 is decoded on a guess and may give noise, so only a printable character ends a word there. */
static bool is_word_edge(const struct search *search, char inside, char outside)
{
    if (strchr(search->layers, BASE64) && !isprint((unsigned char)outside) &&
        !isspace((unsigned char)outside))
        return false;
    return !isalnum((unsigned char)inside) || !isalnum((unsigned char)outside);
}

static bool is_whole_word(const struct search *search, struct bytes text, size_t start, size_t end)
{
    return (start == 0 || is_word_edge(search, text.data[start], text.data[start - 1])) &&
           (end == text.length || is_word_edge(search, text.data[end - 1], text.data[end]));
}

static void mask_secret(const struct search *search, bool *mask, struct bytes text,
                        const struct secret *secret)
{
    const char *found;

    for (size_t at = 0;
         (found = memmem(text.data + at, text.length - at, secret->text.data, secret->text.length));) {
        size_t start = (size_t)(found - text.data), end = start + secret->text.length;
        bool counts = !secret->is_wordlike || is_whole_word(search, text, start, end);

        if (counts)
            memset(mask + start, true, end - start);
        at = counts ? end : start + 1;
    }
}

struct masking {
    const struct secrets *secrets;
    bool *mask;
    struct bytes text;
};

static void mask_named(const struct named_value *found, void *argument)
{
    const struct masking *masking = argument;
    struct bytes value = named_without_scheme(found->value);

    if (!secrets_are_sparing(masking->secrets, found->name, found->value))
        memset(masking->mask + (value.data - masking->text.data), true, value.length);
}

/* Once there were too many secrets to remember, any word may be one of those that were not. */
static void mask_all_telling(const struct secrets *secrets, bool *mask, struct bytes text)
{
    for (size_t start = 0, end; start < text.length; start = end + 1) {
        for (end = start; end < text.length && !strchr(" \t\r\n\"'&?=/:,;{}[]<>", text.data[end]);)
            end++;
        struct bytes word = {text.data + start, end - start};

        if (secret_looks_random(word) && !text_set_has(&secrets->spared, word))
            memset(mask + start, true, word.length);
    }
}

static bool *mask_of(struct arena *arena, struct search search, struct bytes text);

static bool enter_layer(struct search *search, char layer)
{
    size_t depth = strlen(search->layers);

    for (size_t i = 0; i < COUNT_OF(layerings); i++) {
        if (strncmp(layerings[i], search->layers, depth) == 0 && layerings[i][depth] == layer) {
            search->layers[depth] = layer;
            return true;
        }
    }
    return false;
}

static void mask_escaped(struct search search, bool *mask, struct bytes text, char mark)
{
    if (!memchr(text.data, mark, text.length) || !enter_layer(&search, mark))
        return;

    struct arena *scratch = arena_new();
    struct bytes decoded = unescape(scratch, text, mark);
    const bool *inner = decoded.length < text.length ? mask_of(scratch, search, decoded) : NULL;

    if (inner)
        unescape_mask(mask, text, mark, inner);
    arena_free(scratch);
}

static void mask_percent_encoded(struct search search, bool *mask, struct bytes text)
{
    if (search.takes_names && named_piece_length(text) < text.length) {
        for (size_t at = 0, length; at < text.length; at += length) {
            length = named_piece_length((struct bytes){text.data + at, text.length - at});
            mask_escaped(search, mask + at, (struct bytes){text.data + at, length}, '%');
        }
        /* A known secret may still span the pieces. */
        search.takes_names = false;
    }
    mask_escaped(search, mask, text, '%');
}

static void mask_base64(struct search search, bool *mask, struct bytes text)
{
    if (!enter_layer(&search, BASE64))
        return;
    search.takes_names = false;
    for (size_t run = 0, end; run < text.length; run = end + 1) {
        end = run + base64_run_length((struct bytes){text.data + run, text.length - run});
        /* The encoding may begin anywhere in the run, as in a path, so each of four places is tried. */
        for (size_t at = run; at < run + 4 && (end - at) * 3 / 4 >= shortest_of(search.secrets); at++) {
            struct arena *scratch = arena_new();
            struct bytes decoded = base64_run_decode(scratch, (struct bytes){text.data + at, end - at});
            const bool *inner = mask_of(scratch, search, decoded);

            if (inner)
                base64_run_mask(mask + at, (struct bytes){text.data + at, text.length - at}, end - at, inner);
            arena_free(scratch);
        }
    }
}

/* A flag for each byte that is part of a secret, or NULL if none is. */
static bool *mask_of(struct arena *arena, struct search search, struct bytes text)
{
    if (text.length == 0 || (!search.takes_names && text.length < shortest_of(search.secrets)))
        return NULL;

    bool *mask = arena_alloc(arena, text.length);

    for (size_t i = 0; i < search.secrets->count; i++)
        if (!search.only_distinctive || search.secrets->items[i].is_distinctive)
            mask_secret(&search, mask, text, &search.secrets->items[i]);
    text_set_mask(&search.secrets->learned, &search.secrets->spared, mask, text);
    if (search.takes_names)
        named_values_find(text, mask_named, &(struct masking){search.secrets, mask, text});
    if (search.takes_names && search.secrets->learned.has_overflowed && !search.only_distinctive)
        mask_all_telling(search.secrets, mask, text);
    mask_escaped(search, mask, text, '\\');
    mask_percent_encoded(search, mask, text);
    mask_base64(search, mask, text);
    return memchr(mask, true, text.length) ? mask : NULL;
}

/* The flags for one part of a text, or NULL. The search reaches as far to each side as a secret can. */
static const bool *mask_of_part(struct arena *arena, struct search search, struct bytes text, size_t start,
                                size_t length)
{
    size_t reach = MOST_GROWTH * (TEXT_SET_PIECE + search.secrets->longest);
    size_t before = least(start, reach), after = least(text.length - start - length, reach);
    const bool *mask =
        mask_of(arena, search, (struct bytes){text.data + start - before, before + length + after});

    return mask ? mask + before : NULL;
}

static bool is_found(struct search search, struct bytes text)
{
    bool found = false;

    if (text.length < shortest_of(search.secrets))
        return false;
    for (size_t start = 0; !found && start < text.length; start += PART_BYTES) {
        struct arena *scratch = arena_new();
        size_t length = least(text.length - start, PART_BYTES);
        const bool *mask = mask_of_part(scratch, search, text, start, length);

        found = mask && memchr(mask, true, length);
        arena_free(scratch);
    }
    return found;
}

bool secrets_found_in(const struct secrets *secrets, struct bytes text)
{
    return is_found((struct search){.secrets = secrets, .only_distinctive = true}, text);
}

enum exposure secrets_exposure(const struct secrets *secrets, struct bytes text)
{
    if (!is_found((struct search){.secrets = secrets}, text))
        return EXPOSURE_NONE;
    return secrets_found_in(secrets, text) ? EXPOSURE_CERTAIN : EXPOSURE_POSSIBLE;
}

/* Secrets that touch or overlap become one mark. `mask` may be NULL. */
static struct bytes blotted(struct arena *arena, struct bytes text, const bool *mask)
{
    struct buffer out = buffer_new(arena);

    if (!mask)
        buffer_add(&out, text.data, text.length);
    for (size_t at = 0; mask && at < text.length; at++) {
        if (!mask[at])
            buffer_add_char(&out, text.data[at]);
        else if (at == 0 || !mask[at - 1])
            buffer_add_string(&out, "[redacted]");
    }
    return buffer_bytes(&out);
}

static struct bytes redact(struct arena *arena, struct search search, struct bytes text, size_t start,
                           size_t length)
{
    struct arena *scratch = arena_new();
    struct bytes part = {text.data + start, least(length, text.length - start)};
    struct bytes redacted = blotted(arena, part, mask_of_part(scratch, search, text, start, part.length));

    arena_free(scratch);
    return redacted;
}

struct bytes secrets_redact_part(struct arena *arena, const struct secrets *secrets, struct bytes text,
                                 size_t start, size_t length)
{
    return redact(arena, (struct search){.secrets = secrets, .takes_names = true}, text, start, length);
}

struct bytes secrets_redact(struct arena *arena, const struct secrets *secrets, struct bytes text)
{
    return secrets_redact_part(arena, secrets, text, 0, text.length);
}

struct bytes secrets_redact_distinctive(struct arena *arena, const struct secrets *secrets, struct bytes text)
{
    struct search search = {.secrets = secrets, .only_distinctive = true, .takes_names = true};

    return redact(arena, search, text, 0, text.length);
}

struct bytes secrets_redact_header(struct arena *arena, const struct secrets *secrets, const char *name,
                                   struct bytes value, size_t length)
{
    struct search search = {.secrets = secrets, .takes_names = true};
    struct arena *scratch = arena_new();
    struct bytes part = {value.data, least(length, value.length)}, secret = named_in_header(name, part);
    const bool *found = mask_of_part(scratch, search, value, 0, part.length);
    bool *mask = arena_alloc(scratch, part.length + 1);

    if (found)
        memcpy(mask, found, part.length);
    if (secret.length > 0 && !secrets_are_sparing(secrets, bytes_of(name), value) &&
        !secrets_are_sparing(secrets, bytes_of(name), secret))
        memset(mask + (secret.data - part.data), true, secret.length);
    for (size_t i = 0; i < secrets->in_header_count; i++)
        if (strcasecmp(secrets->in_headers[i].header, name) == 0)
            mask_secret(&search, mask, part, &secrets->in_headers[i].secret);
    struct bytes redacted = blotted(arena, part, mask);

    arena_free(scratch);
    return redacted;
}

/* The first sensitive JSONPath in a sentence, or name after the word "header". Empty if there is none. */
static struct bytes sensitive_location(const char *sentence)
{
    for (const char *at = sentence; *at; at += strspn(at, " ")) {
        struct bytes word = {at, strcspn(at, " ")};
        bool is_header = at - sentence >= 7 && strncmp(at - 7, "header ", 7) == 0;

        at += word.length;
        is_header |= strncmp(at, " header", 7) == 0;
        if ((is_header || *word.data == '$') && name_is_sensitive(word)) {
            const char *dot = memrchr(word.data, '.', word.length);

            return dot ? (struct bytes){dot + 1, (size_t)(at - dot - 1)} : word;
        }
    }
    return bytes_of("");
}

const char *secrets_redact_compared(struct arena *arena, const struct secrets *secrets, const char *message,
                                    const char *compared)
{
    struct bytes name = sensitive_location(message);

    if (name.length == 0)
        return compared;
    struct masking masking = {secrets, arena_alloc(arena, strlen(compared) + 1), bytes_of(compared)};

    named_values_in(masking.text, name, mask_named, &masking);
    return blotted(arena, masking.text, masking.mask).data;
}

json_t *secrets_json_string(const struct secrets *secrets, struct bytes text, size_t max_length)
{
    struct arena *scratch = arena_new();
    struct buffer out = buffer_new(scratch);

    /* More than is shown, since redaction may shorten it. */
    size_t taken = 4 * least(max_length, text.length);

    if (!characters_add(&out, secrets_redact_part(scratch, secrets, text, 0, taken), max_length) ||
        taken < text.length)
        buffer_add_string(&out, "…");

    json_t *string = must_have(json_stringn(out.data, out.length));

    arena_free(scratch);
    return string;
}
