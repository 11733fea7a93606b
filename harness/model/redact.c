/* Secrets are kept only as written. A text is searched as it is, then again under each decoding, and what is
 * found is carried back to the bytes that it came from. So any mix of escapes costs the same few passes. */
#include "kontrak/model/redact.h"

#include "secret_kind.h"
#include "unescape.h"
#include "utf8.h"

#include <stdlib.h>
#include <string.h>

#define REDACTED "[redacted]"

enum { MOST_LAYERS = 3, BASE64 = 'b' };

/* The layers that are taken off, outermost first: backslash escapes, percent escapes and base64. Every prefix
 * counts too. It is a list, since trying all orders would let a hostile text cost hundreds of passes. */
static const char *const layerings[] = {"\\\\\\", "\\\\%", "\\\\b", "\\%b", "\\b%",
                                        "%%",     "%\\",   "%b",    "b%",   "b\\"};

struct secrets {
    struct secret_trie *trie;
    size_t shortest; /* SIZE_MAX while there is none */
};

struct search {
    struct secret_trie *trie;
    size_t shortest;
    char layers[MOST_LAYERS + 1]; /* taken off so far */
    bool only_asks;               /* stop at the first distinctive secret, and cover nothing */
    bool has_found;
};

struct secrets *secrets_new(struct arena *arena)
{
    struct secrets *secrets = ARENA_NEW(arena, struct secrets);

    *secrets = (struct secrets){secret_trie_new(arena), SIZE_MAX};
    return secrets;
}

/* A command's words are already quoted when they come to be redacted. */
static void add_shell_quoted(struct secrets *secrets, struct bytes secret)
{
    struct arena *scratch = arena_new();
    struct buffer quoted = buffer_new(scratch);

    for (size_t i = 0; i < secret.length; i++) {
        if (secret.data[i] == '\'')
            buffer_add_string(&quoted, "'\\'");
        buffer_add_char(&quoted, secret.data[i]);
    }
    secret_trie_add(secrets->trie, buffer_bytes(&quoted));
    arena_free(scratch);
}

void secrets_add(struct secrets *secrets, struct bytes secret)
{
    if (secret.length == 0)
        return;
    secret_trie_add(secrets->trie, secret);
    if (memchr(secret.data, '\'', secret.length))
        add_shell_quoted(secrets, secret);
    if (secret.length < secrets->shortest)
        secrets->shortest = secret.length;
}

static void search_text(struct search *search, struct cover *cover, struct bytes text);

static bool enter_layer(struct search *search, char layer)
{
    size_t depth = strlen(search->layers);

    for (size_t i = 0; i < COUNT_OF(layerings) && !search->has_found; i++) {
        if (strncmp(layerings[i], search->layers, depth) == 0 && layerings[i][depth] == layer) {
            search->layers[depth] = layer;
            return true;
        }
    }
    return false;
}

static void leave_layer(struct search *search)
{
    search->layers[strlen(search->layers) - 1] = '\0';
}

static void search_escaped(struct search *search, struct cover *cover, struct bytes text, char mark)
{
    if (!memchr(text.data, mark, text.length) || !enter_layer(search, mark))
        return;

    char *decoded = must_have(malloc(text.length));
    struct cover inner = {.length = unescape(decoded, text, mark)};

    if (inner.length < text.length)
        search_text(search, &inner, (struct bytes){decoded, inner.length});
    if (inner.ends)
        unescape_cover(cover, text, mark, &inner);
    free(inner.ends);
    free(decoded);
    leave_layer(search);
}

static void search_base64(struct search *search, struct cover *cover, struct bytes text)
{
    if (!enter_layer(search, BASE64))
        return;

    char *decoded = must_have(malloc(text.length));

    for (size_t run = 0, end; run < text.length && !search->has_found; run = end + 1) {
        end = base64_run_end(text, run);
        /* The encoding may begin anywhere in the run, as in a path, so each of a group's four places is
         * tried. */
        for (size_t at = run; at < run + 4 && (end - at) * 3 / 4 >= search->shortest; at++) {
            struct cover inner = {.length =
                                      base64_run_decode(decoded, (struct bytes){text.data + at, end - at})};

            search_text(search, &inner, (struct bytes){decoded, inner.length});
            if (inner.ends)
                base64_run_cover(cover, text, at, end, &inner);
            free(inner.ends);
        }
    }
    free(decoded);
    leave_layer(search);
}

static void search_text(struct search *search, struct cover *cover, struct bytes text)
{
    if (text.length < search->shortest || search->has_found)
        return;
    if (search->only_asks)
        search->has_found = secret_trie_finds_distinctive(search->trie, text);
    else
        secret_trie_cover(cover, search->trie, text, strchr(search->layers, BASE64) != NULL);
    search_escaped(search, cover, text, '\\');
    search_escaped(search, cover, text, '%');
    search_base64(search, cover, text);
}

bool secrets_found_in(const struct secrets *secrets, struct bytes text)
{
    size_t shortest = secrets->shortest > SECRET_LONG ? secrets->shortest : SECRET_LONG;
    struct search search = {.trie = secrets->trie, .shortest = shortest, .only_asks = true};
    struct cover unused = {.length = text.length};

    search_text(&search, &unused, text);
    return search.has_found;
}

/* Parts that touch or overlap become one mark. */
static struct bytes replace_covered(struct arena *arena, struct bytes text, const uint32_t *ends)
{
    struct buffer out = buffer_new(arena);
    size_t reach = 0;

    for (size_t at = 0; at < text.length; at++) {
        if (ends[at] <= reach)
            continue;
        if (at > reach || at == 0) {
            buffer_add(&out, text.data + reach, at - reach);
            buffer_add_string(&out, REDACTED);
        }
        reach = ends[at];
    }
    buffer_add(&out, text.data + reach, text.length - reach);
    return buffer_bytes(&out);
}

struct bytes secrets_redact(struct arena *arena, const struct secrets *secrets, struct bytes text)
{
    struct search search = {.trie = secrets->trie, .shortest = secrets->shortest};
    struct cover cover = {.length = text.length};

    search_text(&search, &cover, text);
    if (!cover.ends)
        return (struct bytes){arena_copy(arena, text.data, text.length), text.length};

    struct bytes redacted = replace_covered(arena, text, cover.ends);

    free(cover.ends);
    return redacted;
}

json_t *secrets_json_string(const struct secrets *secrets, struct bytes text, size_t max_length)
{
    struct arena *scratch = arena_new();
    struct buffer out = buffer_new(scratch);

    if (!utf8_add_repaired(&out, secrets_redact(scratch, secrets, text), max_length))
        buffer_add_string(&out, "…");

    json_t *string = must_have(json_stringn(out.data, out.length));

    arena_free(scratch);
    return string;
}
