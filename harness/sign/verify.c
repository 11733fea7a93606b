/* Verifying matches a scheme's own templates against what arrived. */
#include "scheme.h"

#include <string.h>

struct verifier {
    struct arena *arena;
    const struct signature *signature;
    struct bytes slots[SLOT_COUNT];
    struct value *offered; /* a list */
};

static struct bytes without_spaces(struct bytes text)
{
    while (text.length > 0 && *text.data == ' ')
        text.data++, text.length--;
    while (text.length > 0 && text.data[text.length - 1] == ' ')
        text.length--;
    return text;
}

/* A slot takes all up to the next plain text. The slots are changed only by a match. */
static bool match_layout(struct bytes slots[SLOT_COUNT], const struct layout *layout, struct bytes text)
{
    struct bytes found[SLOT_COUNT];

    memcpy(found, slots, sizeof found);
    for (const struct piece *piece = layout->pieces; piece < layout->pieces + layout->count; piece++) {
        const struct piece *next = piece + 1 < layout->pieces + layout->count ? piece + 1 : NULL;
        size_t length = piece->slot == SLOT_TEXT ? piece->text.length : text.length;
        const char *end = piece->slot != SLOT_TEXT && next && next->slot == SLOT_TEXT
                              ? memmem(text.data, text.length, next->text.data, next->text.length)
                              : NULL;

        length = end ? (size_t)(end - text.data) : length;
        if (length > text.length ||
            (piece->slot == SLOT_TEXT && memcmp(text.data, piece->text.data, length) != 0))
            return false;
        found[piece->slot] = (struct bytes){text.data, length};
        text = (struct bytes){text.data + length, text.length - length};
    }
    if (text.length == 0)
        memcpy(slots, found, sizeof found);
    return text.length == 0;
}

static void offer_list(struct verifier *verifier, struct bytes list)
{
    struct bytes separator = verifier->signature->list_separator;

    while (list.length > 0) {
        const char *end =
            separator.length ? memmem(list.data, list.length, separator.data, separator.length) : NULL;
        size_t length = end ? (size_t)(end - list.data) : list.length,
               used = end ? length + separator.length : length;

        if (match_layout(verifier->slots, &verifier->signature->list_item,
                         without_spaces((struct bytes){list.data, length})))
            value_append(verifier->arena, verifier->offered,
                         value_from_bytes(verifier->arena, verifier->slots[SLOT_SIGNATURE]));
        list = (struct bytes){list.data + used, list.length - used};
    }
}

/* What is wrong, or NULL. */
static const char *read_header(struct verifier *verifier, const struct header_layout *header,
                               const struct value *headers)
{
    const struct layout *layout = &header->layout;
    const struct value *text = header_in(headers, header->name->text);

    if (!header_matters(verifier->signature, header))
        return NULL;
    if (!text)
        return arena_printf(verifier->arena, "it has no %s header", header->name->text);
    if (!match_layout(verifier->slots, layout, value_bytes(text)))
        return arena_printf(verifier->arena, "its %s header is not laid out as the scheme says",
                            header->name->text);
    if (layout->uses[SLOT_SIGNATURES])
        offer_list(verifier, verifier->slots[SLOT_SIGNATURES]);
    else if (layout->uses[SLOT_SIGNATURE])
        value_append(verifier->arena, verifier->offered,
                     value_from_bytes(verifier->arena, verifier->slots[SLOT_SIGNATURE]));
    return NULL;
}

static bool is_offered(const struct verifier *verifier, struct bytes right)
{
    bool is_hex = !verifier->signature->is_base64 && verifier->signature->algorithm != TOKEN;

    FOR_ITEMS (offer, verifier->offered)
        if (bytes_equal(value_bytes(offer), right) ||
            (is_hex && offer->count == right.length &&
             strncasecmp(offer->text, right.data, right.length) == 0))
            return true;
    return false;
}

static struct verification verify_one(struct arena *arena, const struct signature *signature,
                                      const struct signing *arrived, const struct value *headers)
{
    struct verifier verifier = {arena, signature, .offered = value_list(arena)};
    struct verification result = {0};
    struct error err;
    struct bytes right;

    verifier.slots[SLOT_BODY] = arrived->body;
    verifier.slots[SLOT_TIMESTAMP] = bytes_of("");
    verifier.slots[SLOT_EVENT_ID] = bytes_of(arrived->event_id ? arrived->event_id : "");
    verifier.slots[SLOT_URL] = bytes_of(arrived->url);
    verifier.slots[SLOT_SECRET] = signature->credentials.secret;
    for (size_t i = 0; i < signature->header_count; i++)
        if ((result.problem = read_header(&verifier, &signature->headers[i], headers)))
            return result;
    const struct value *carried =
        signature->into ? first_match(arena, signature->into, arrived->fields) : NULL;

    if (value_is_scalar(carried))
        value_append(arena, verifier.offered, carried);
    if (signature->signed_text.uses[SLOT_TIMESTAMP])
        result.timestamp = value_from_bytes(arena, verifier.slots[SLOT_TIMESTAMP])->text;
    struct bytes message = layout_fill(arena, &signature->signed_text, verifier.slots,
                                       arrived->fields ? arrived->fields : &value_null);

    if (signature_compute(&right, arena, signature, &signature->credentials, message, &err) < 0)
        result.problem = arena_strdup(arena, err.cause);
    else if (verifier.offered->count == 0)
        result.problem = "it carries no signature";
    else if (!is_offered(&verifier, right) ||
             !bytes_equal(verifier.slots[SLOT_SECRET], signature->credentials.secret))
        result.problem = "its signature is not that of its raw bytes under the secret";
    return result;
}

struct verification signature_verify(struct arena *arena, const struct signature *signature,
                                     const struct signing *arrived, const struct value *headers)
{
    const struct value *items = batch_items(arena, signature, arrived->fields);

    for (size_t i = 0; i < value_count(items); i++) {
        /* Each item copies a part of the body, whose size is the sender's to choose. */
        struct arena *scratch = arena_new();
        struct signing one = *arrived;

        one.fields = batch_of_one(scratch, signature, arrived->fields, value_item(items, i));

        const char *problem = verify_one(scratch, signature, &one, headers).problem;

        if (problem)
            problem = arena_printf(arena, "%s (item %zu of %zu)", problem, i + 1, value_count(items));
        arena_free(scratch);
        if (problem)
            return (struct verification){.problem = problem};
    }
    return verify_one(arena, signature, arrived, headers);
}
