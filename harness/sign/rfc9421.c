/* Verifying under RFC 9421. The sender picks the label, the order and the parameters, so the signed text is
 * rebuilt from its Signature-Input. The scheme's own `signed` says what it must cover at least. */
#include "scheme.h"

#include <string.h>

enum { MOST_SIGNATURES = 16, MOST_COMPONENTS = 64 };

struct message_parts {
    struct arena *arena;
    const struct signature *signature;
    const struct signing *arrived;
    const struct bytes *slots;
};

/* A structured field's pieces between the separators that stand outside strings, as a list. */
static const struct value *split(struct arena *arena, const char *text, char separator)
{
    struct value *pieces = value_list(arena);

    for (const char *start = text; start && *start;) {
        const char *end = start += strspn(start, " \t");

        for (bool is_quoted = false; *end && (is_quoted || *end != separator); end++) {
            if (*end == '\\' && end[1])
                end++;
            else if (*end == '"')
                is_quoted = !is_quoted;
        }

        size_t length = (size_t)(end - start);

        while (length > 0 && (start[length - 1] == ' ' || start[length - 1] == '\t'))
            length--;
        if (length > 0)
            value_append(arena, pieces, value_from_bytes(arena, (struct bytes){start, length}));
        start = *end ? end + 1 : end;
    }
    return pieces;
}

/* What follows "name=" in the last such piece, or NULL. */
static const char *member(const struct value *pieces, const char *name)
{
    size_t length = strlen(name);
    const char *found = NULL;

    FOR_ITEMS (piece, pieces)
        if (strncmp(piece->text, name, length) == 0 && piece->text[length] == '=')
            found = piece->text + length + 1;
    return found;
}

/* What stands between two of `mark`, or NULL. */
static const char *between(struct arena *arena, const char *text, char mark)
{
    size_t length = text ? strlen(text) : 0;

    if (length < 2 || text[0] != mark || text[length - 1] != mark)
        return NULL;
    return arena_copy(arena, text + 1, length - 2);
}

static const struct value *dictionary(const struct message_parts *message, const char *header)
{
    return split(message->arena, value_text(header_in(message->arrived->headers, header)), ',');
}

static const char *component_value(const struct message_parts *message, const char *name)
{
    const char *url = message->slots[SLOT_URL].data, *target = message->slots[SLOT_PATH].data;
    size_t path_length = strcspn(target, "?");
    const char *const derived[][2] = {
        {"@method", message->slots[SLOT_METHOD].data},
        {"@target-uri", url},
        {"@authority", message->slots[SLOT_AUTHORITY].data},
        {"@scheme", strncasecmp(url, "https:", 6) == 0 ? "https" : "http"},
        {"@request-target", target},
        {"@path", arena_copy(message->arena, target, path_length)},
        {"@query", target[path_length] ? target + path_length : "?"},
    };

    for (size_t i = 0; i < COUNT_OF(derived); i++)
        if (strcmp(name, derived[i][0]) == 0)
            return derived[i][1];
    return value_text(header_in(message->arrived->headers, name));
}

/* These three return what is wrong, or NULL. */
static const char *check_digest(const struct message_parts *message)
{
    const struct value *digests = dictionary(message, "Content-Digest");
    const char *const names[] = {"sha-256", "sha-512"};
    const EVP_MD *const hashes[] = {EVP_sha256(), EVP_sha512()};
    const char *problem = "its Content-Digest has neither sha-256 nor sha-512";

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *given = between(message->arena, member(digests, names[i]), ':');

        if (!given)
            continue;

        struct bytes digest = hash_of(message->arena, hashes[i], message->arrived->body);

        if (!bytes_equal(bytes_of(given), encoded_as(message->arena, ENCODING_BASE64, digest)))
            return "its Content-Digest is not that of its raw bytes";
        problem = NULL;
    }
    return problem;
}

static const char *check_coverage(const struct message_parts *message, const struct value *components)
{
    struct arena *arena = message->arena;
    const char *line =
        layout_fill(arena, &message->signature->signed_text, message->slots, message->arrived->fields).data;

    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        const struct value *name = value_from_bytes(arena, (struct bytes){line, strcspn(line, ":\n")});

        if (!value_has_text(components, name))
            return arena_printf(arena, "its signature does not cover %s", name->text);
    }
    if (value_has_text(components, value_string(arena, "\"content-digest\"")))
        return check_digest(message);
    return NULL;
}

static const char *build_base(struct buffer *base, const struct message_parts *message,
                              const struct value *components, const char *input)
{
    if (value_count(components) > MOST_COMPONENTS)
        return "its signature covers too many components";
    FOR_ITEMS (component, components) {
        const char *name = between(message->arena, component->text, '"');
        const char *text = name ? component_value(message, name) : NULL;

        if (!text)
            return arena_printf(message->arena,
                                "its signature covers %s, which it lacks or kontrak cannot derive",
                                component->text);
        buffer_printf(base, "%s: %s\n", component->text, text);
    }
    buffer_printf(base, "\"@signature-params\": %s", input);
    return NULL;
}

/* `input` is ("component" ...);parameter=value... */
static struct verification verify_labelled(const struct message_parts *message, const char *label,
                                           const char *input)
{
    struct arena *arena = message->arena;
    const struct signature *signature = message->signature;
    const char *close = *input == '(' ? strchr(input, ')') : NULL;

    if (!close)
        return (struct verification){.problem =
                                         "its Signature-Input header is not laid out as RFC 9421 says"};

    const struct value *components =
        split(arena, arena_copy(arena, input + 1, (size_t)(close - input - 1)), ' ');
    const struct value *parameters = split(arena, close + 1, ';');
    const char *key_id = between(arena, member(parameters, "keyid"), '"');
    const char *offer = between(arena, member(dictionary(message, "Signature"), label), ':');
    struct verification result = {.timestamp = member(parameters, "created")};
    struct value *offers = value_list(arena);
    struct buffer base = buffer_new(arena);

    if (signature->key_id && (!key_id || strcmp(key_id, signature->key_id) != 0))
        return (struct verification){.problem = WRONG_KEY_ID};
    if (!result.timestamp && signature->signed_text.uses[SLOT_TIMESTAMP])
        return (struct verification){.problem = "its signature has no \"created\" time"};
    if (offer)
        value_append(arena, offers, value_string(arena, offer));
    result.problem = build_base(&base, message, components, input);
    if (!result.problem)
        result.problem = check_coverage(message, components);
    if (!result.problem)
        result.problem = signature_check(arena, signature, buffer_bytes(&base), offers);
    return result;
}

struct verification rfc9421_verify(struct arena *arena, const struct signature *signature,
                                   const struct signing *arrived)
{
    struct bytes slots[SLOT_COUNT];
    const struct message_parts message = {arena, signature, arrived, slots};
    const struct value *inputs = dictionary(&message, "Signature-Input");
    struct verification result = {.problem = "it has no Signature-Input header"};

    slots_fill(slots, arena, signature, arrived);
    for (size_t i = 0; result.problem && i < value_count(inputs) && i < MOST_SIGNATURES; i++) {
        const char *text = value_item(inputs, i)->text, *equals = strchrnul(text, '=');

        result = verify_labelled(&message, arena_copy(arena, text, (size_t)(equals - text)),
                                 *equals ? equals + 1 : "");
    }
    return result;
}
