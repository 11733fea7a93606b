/* Secrets are kept only as written. A text is searched as it is, then again under each decoding, and what is
 * found is carried back to the bytes that it came from. So any mix of escapes costs the same few passes. */
#include "kontrak/model/redact.h"

#include "kontrak/base/character.h"
#include "secret_kind.h"
#include "unescape.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { MOST_LAYERS = 3, BASE64 = 'b' };
/* Escapes make a secret longer: each byte of it may be \\\\u0041, say. */
enum { PART_BYTES = 1 << 20, MOST_GROWTH = 16, LEAST_REACH = 1 << 10 };

/* The layers that are taken off, outermost first: backslash escapes, percent escapes and base64. Every prefix
 * counts too. It is a list, since trying all orders would let a hostile text cost hundreds of passes. */
static const char *const layerings[] = {"\\\\\\", "\\\\%", "\\\\b", "\\%b", "\\b%",
                                        "%%",     "%\\",   "%b",    "b%",   "b\\"};

struct secret {
    struct bytes text;
    bool is_distinctive, is_wordlike;
};

struct secrets {
    struct arena *arena;
    struct secret *items;
    size_t count;
    size_t shortest; /* SIZE_MAX while there is none */
    size_t longest;
};

struct search {
    const struct secrets *secrets;
    bool only_distinctive;
    char layers[MOST_LAYERS + 1]; /* taken off so far */
};

struct secrets *secrets_new(struct arena *arena)
{
    struct secrets *secrets = ARENA_NEW(arena, struct secrets);

    *secrets = (struct secrets){.arena = arena, .shortest = SIZE_MAX};
    return secrets;
}

static void add_respelled(struct secrets *secrets, struct secret secret, char from, const char *to)
{
    struct buffer text = buffer_new(secrets->arena);

    for (size_t i = 0; i < secret.text.length; i++) {
        if (secret.text.data[i] == from)
            buffer_add_string(&text, to);
        else
            buffer_add_char(&text, secret.text.data[i]);
    }
    if (bytes_equal(buffer_bytes(&text), secret.text))
        return;
    secret.text = buffer_bytes(&text);
    ARENA_PUSH(secrets->arena, secrets->items, secrets->count, secret);
}

void secrets_add(struct secrets *secrets, struct bytes secret)
{
    if (secret.length == 0)
        return;
    for (size_t i = 0; i < secrets->count; i++)
        if (bytes_equal(secrets->items[i].text, secret))
            return;

    struct secret kept = {{arena_copy(secrets->arena, secret.data, secret.length), secret.length},
                          secret_is_distinctive(secret),
                          secret_is_wordlike(secret)};

    ARENA_PUSH(secrets->arena, secrets->items, secrets->count, kept);
    /* A form turns a space into a plus and back. A command's words are quoted before they are redacted. */
    add_respelled(secrets, kept, ' ', "+");
    add_respelled(secrets, kept, '+', " ");
    add_respelled(secrets, kept, '\'', "'\\''");
    if (secret.length < secrets->shortest)
        secrets->shortest = secret.length;
    if (secret.length > secrets->longest)
        secrets->longest = secret.length;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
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

static void mask_base64(struct search search, bool *mask, struct bytes text)
{
    if (!enter_layer(&search, BASE64))
        return;
    for (size_t run = 0, end; run < text.length; run = end + 1) {
        end = run + base64_run_length((struct bytes){text.data + run, text.length - run});
        /* The encoding may begin anywhere in the run, as in a path, so each of four places is tried. */
        for (size_t at = run; at < run + 4 && (end - at) * 3 / 4 >= search.secrets->shortest; at++) {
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
    if (text.length < search.secrets->shortest)
        return NULL;

    bool *mask = arena_alloc(arena, text.length);

    for (size_t i = 0; i < search.secrets->count; i++)
        if (!search.only_distinctive || search.secrets->items[i].is_distinctive)
            mask_secret(&search, mask, text, &search.secrets->items[i]);
    mask_escaped(search, mask, text, '\\');
    mask_escaped(search, mask, text, '%');
    mask_base64(search, mask, text);
    return memchr(mask, true, text.length) ? mask : NULL;
}

/* The flags for one part of a text, or NULL. The search reaches as far to each side as a secret can. */
static const bool *mask_of_part(struct arena *arena, struct search search, struct bytes text, size_t start,
                                size_t length)
{
    size_t reach = LEAST_REACH + MOST_GROWTH * search.secrets->longest;
    size_t before = least(start, reach), after = least(text.length - start - length, reach);
    const bool *mask =
        mask_of(arena, search, (struct bytes){text.data + start - before, before + length + after});

    return mask ? mask + before : NULL;
}

static bool is_found(struct search search, struct bytes text)
{
    bool found = false;

    if (text.length < search.secrets->shortest)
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

struct bytes secrets_redact_part(struct arena *arena, const struct secrets *secrets, struct bytes text,
                                 size_t start, size_t length)
{
    struct arena *scratch = arena_new();
    size_t count = least(length, text.length - start);
    const bool *mask = mask_of_part(scratch, (struct search){.secrets = secrets}, text, start, count);
    struct buffer out = buffer_new(arena);

    if (!mask)
        buffer_add(&out, text.data + start, count);
    /* Secrets that touch or overlap become one mark. */
    for (size_t at = 0; mask && at < count; at++) {
        if (!mask[at])
            buffer_add_char(&out, text.data[start + at]);
        else if (at == 0 || !mask[at - 1])
            buffer_add_string(&out, "[redacted]");
    }
    arena_free(scratch);
    return buffer_bytes(&out);
}

struct bytes secrets_redact(struct arena *arena, const struct secrets *secrets, struct bytes text)
{
    return secrets_redact_part(arena, secrets, text, 0, text.length);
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
