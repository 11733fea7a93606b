#include "kontrak/secrets/learn.h"

#include "kontrak/base/encoding.h"
#include "kontrak/secrets/names.h"
#include "named.h"
#include "secret_kind.h"
#include "secrets.h"
#include "unescape.h"

#include <ctype.h>
#include <string.h>

enum { MOST_LAYERS = 2 };

static void add_learned(struct secrets *secrets, struct bytes text)
{
    text_set_add(&secrets->learned, text);
}

void secrets_learn(struct secrets *secrets, struct bytes value)
{
    if (!secret_is_telling(value) || text_set_has(&secrets->spared, value))
        return;
    secrets_each_spelling(secrets, value, add_learned);
}

void secrets_learn_if_random(struct secrets *secrets, struct bytes value)
{
    if (secret_looks_random(value))
        secrets_learn(secrets, value);
}

static void learn_tree(struct secrets *secrets, const struct value *tree, bool is_indirect)
{
    if (value_is_scalar(tree) && is_indirect)
        secrets_learn_if_random(secrets, value_bytes(tree));
    else if (value_is_scalar(tree))
        secrets_learn(secrets, value_bytes(tree));
    FOR_ITEMS (item, tree)
        learn_tree(secrets, item, is_indirect);
    FOR_MEMBERS (member, tree) {
        struct bytes name = name_of_member(tree, member);

        if (!name_is_descriptive(name))
            learn_tree(secrets, member->value, !name_is_sensitive(name));
    }
}

void secrets_learn_tree(struct secrets *secrets, const struct value *tree)
{
    learn_tree(secrets, tree, false);
}

/* "Bearer abc" is as telling without its first word. */
static void learn_credential(struct secrets *secrets, struct bytes value)
{
    secrets_learn(secrets, named_without_scheme(value));
}

static void learn_named(const struct named_value *found, void *secrets)
{
    void (*learn)(struct secrets *, struct bytes) =
        found->is_indirect ? secrets_learn_if_random : learn_credential;

    if (!found->escape || !memchr(found->value.data, found->escape, found->value.length)) {
        learn(secrets, found->value);
        return;
    }
    struct arena *scratch = arena_new();

    learn(secrets, unescape(scratch, found->value, found->escape));
    arena_free(scratch);
}

static bool may_nest(struct bytes text, char mark)
{
    static const char *const signs[] = {"\\\"", "\\/", "\\u00", "%3D", "%3d", "%22", "%5D", "%5d", "%40"};

    if (!memchr(text.data, mark, text.length))
        return false;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (signs[i][0] == mark && bytes_contain(text, bytes_of(signs[i])))
            return true;
    return false;
}

/* JSON comes inside JSON strings and form fields, and a URL inside a URL. */
static void learn_layers(struct secrets *secrets, struct bytes text, size_t depth)
{
    named_values_find(text, learn_named, secrets);
    for (const char *mark = "\\%"; *mark && depth < MOST_LAYERS; mark++) {
        if (!may_nest(text, *mark))
            continue;
        for (struct bytes rest = text; rest.length > 0;) {
            struct bytes piece = {rest.data, *mark == '%' ? named_piece_length(rest) : rest.length};
            struct arena *scratch = arena_new();

            learn_layers(secrets, unescape(scratch, piece, *mark), depth + 1);
            arena_free(scratch);
            rest = (struct bytes){rest.data + piece.length, rest.length - piece.length};
        }
    }
}

void secrets_learn_text(struct secrets *secrets, struct bytes text)
{
    if (text.length > TEXT_SET_SHORTEST)
        learn_layers(secrets, text, 0);
}

/* Elsewhere "sid" is often a resource's id. */
static void learn_cookies(struct secrets *secrets, const char *cookies, bool has_attributes)
{
    for (const char *at = cookies; *at; at += strspn(at, "; ")) {
        struct bytes name = {at, strcspn(at, "=;")};
        const char *end = at + strcspn(at, ";"), *start = name.data + name.length;
        bool is_sid = name.length >= 3 && strncasecmp(start - 3, "sid", 3) == 0;

        at = end;
        start += strspn(start, "=\"");
        if (start < end && end[-1] == '"')
            end--;
        if (start < end && (is_sid || name_is_sensitive(name)))
            learn_named(&(struct named_value){name, {start, (size_t)(end - start)}, '%', false}, secrets);
        if (has_attributes)
            return;
    }
}

static void learn_basic(struct secrets *secrets, const char *encoded)
{
    struct arena *scratch = arena_new();
    struct bytes pair;

    if (base64_decode(&pair, scratch, encoded) && strchr(pair.data, ':')) {
        const char *colon = strchr(pair.data, ':');

        secrets_learn(secrets, colon[1] ? bytes_of(colon + 1) : (struct bytes){pair.data, pair.length - 1});
    }
    arena_free(scratch);
}

void secrets_learn_header(struct secrets *secrets, const char *name, const char *value)
{
    struct bytes text = bytes_of(value);
    bool is_set_cookie = strcasecmp(name, "Set-Cookie") == 0;

    if (text.length < TEXT_SET_SHORTEST)
        return;
    if (is_set_cookie || strcasecmp(name, "Cookie") == 0) {
        learn_cookies(secrets, value, is_set_cookie);
        return;
    }
    struct bytes secret = named_in_header(name, text);

    if (secret.length > 0 && !text_set_has(&secrets->spared, text))
        secrets_learn(secrets, secret);
    if (secret.length > 0 && strncasecmp(value, "Basic ", strlen("Basic ")) == 0)
        learn_basic(secrets, secret.data);
    secrets_learn_text(secrets, text);
}

void secrets_learn_in_header(struct secrets *secrets, const char *name, struct bytes value)
{
    struct arena *arena = secrets->arena;

    secrets_learn(secrets, value);
    if (value.length == 0 || secret_is_telling(value))
        return;
    struct header_secret weak = {arena_strdup(arena, name),
                                 {.text = {arena_copy(arena, value.data, value.length), value.length}}};

    ARENA_PUSH(arena, secrets->in_headers, secrets->in_header_count, weak);
}

/* A short value goes into the set with its name, since a PIN may well equal some id. */
static struct bytes spared_form(char pair[TEXT_SET_PIECE], struct bytes name, struct bytes value)
{
    size_t length = 0;

    if (value.length >= TEXT_SET_SHORTEST)
        return value;
    for (; length < name.length && length < TEXT_SET_PIECE - TEXT_SET_SHORTEST; length++)
        pair[length] = (char)tolower((unsigned char)name.data[length]);
    pair[length++] = '\0';
    memcpy(pair + length, value.data, value.length);
    return (struct bytes){pair, length + value.length};
}

void secrets_spare(struct secrets *secrets, struct bytes name, struct bytes value)
{
    char pair[TEXT_SET_PIECE];

    if (value.length > 0)
        text_set_add(&secrets->spared, spared_form(pair, name, value));
}

void secrets_age_spared(struct secrets *secrets)
{
    text_set_age(&secrets->spared);
}

bool secrets_are_sparing(const struct secrets *secrets, struct bytes name, struct bytes value)
{
    char pair[TEXT_SET_PIECE];

    return text_set_has(&secrets->spared, spared_form(pair, name, value));
}
