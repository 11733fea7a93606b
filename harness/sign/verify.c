/* Verifying matches a scheme's own templates against what arrived. */
#include "scheme.h"

#include <string.h>

/* What the headers said. */
struct reading {
    struct bytes slots[SLOT_COUNT];
    const struct piece *time; /* the one that SLOT_TIME was read by */
};

struct verifier {
    struct arena *arena;
    const struct signature *signature;
    struct reading read;
    struct value *offered; /* a list */
};

static struct bytes without_spaces(struct bytes text)
{
    while (text.length > 0 && *text.data == ' ') {
        text.data++;
        text.length--;
    }
    while (text.length > 0 && text.data[text.length - 1] == ' ')
        text.length--;
    return text;
}

/* False if the text contradicts the body. A header never has the say over the message itself. */
static bool take(struct reading *read, struct arena *arena, const struct piece *piece, struct bytes text)
{
    enum slot slot = piece->slot;

    if (slot == SLOT_DIGEST)
        return is_same_encoded(piece->encoding, text, encoded_as(arena, piece->encoding, read->slots[slot]));
    if (slot == SLOT_TIME) {
        read->time = piece;
        read->slots[SLOT_TIMESTAMP] = time_read(arena, piece, text);
    }
    if (slot == SLOT_TIME || slot == SLOT_TIMESTAMP || slot == SLOT_EVENT_ID || slot == SLOT_EVENT_TYPE ||
        slot >= SLOT_KEY_ID)
        read->slots[slot] = text;
    return true;
}

/* A slot takes all up to the next plain text. Only a match changes what was read. */
static bool match_layout(struct verifier *verifier, const struct layout *layout, struct bytes text)
{
    struct reading read = verifier->read;

    for (const struct piece *piece = layout->pieces; piece < layout->pieces + layout->count; piece++) {
        const struct piece *next = piece + 1 < layout->pieces + layout->count ? piece + 1 : NULL;
        size_t length = text.length;

        if (piece->slot == SLOT_TEXT) {
            length = piece->text.length;
            if (length > text.length || memcmp(text.data, piece->text.data, length) != 0)
                return false;
        } else if (next && next->slot == SLOT_TEXT) {
            const char *end = memmem(text.data, text.length, next->text.data, next->text.length);

            if (!end)
                return false;
            length = (size_t)(end - text.data);
        }
        if (!take(&read, verifier->arena, piece, (struct bytes){text.data, length}))
            return false;
        text = (struct bytes){text.data + length, text.length - length};
    }
    if (text.length == 0)
        verifier->read = read;
    return text.length == 0;
}

static void offer_signature(struct verifier *verifier)
{
    value_append(verifier->arena, verifier->offered,
                 value_from_bytes(verifier->arena, verifier->read.slots[SLOT_SIGNATURE]));
}

static void offer_list(struct verifier *verifier, struct bytes list)
{
    struct bytes separator = verifier->signature->list_separator;

    while (list.length > 0) {
        const char *end =
            separator.length ? memmem(list.data, list.length, separator.data, separator.length) : NULL;
        size_t length = end ? (size_t)(end - list.data) : list.length;
        size_t used = end ? length + separator.length : length;

        if (match_layout(verifier, &verifier->signature->list_item,
                         without_spaces((struct bytes){list.data, length})))
            offer_signature(verifier);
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
    if (!match_layout(verifier, layout, value_bytes(text)))
        return arena_printf(verifier->arena, "its %s header is not laid out as the scheme says%s",
                            header->name->text,
                            layout->uses[SLOT_DIGEST] ? ", or has the digest of other bytes" : "");
    if (layout->uses[SLOT_SIGNATURES])
        offer_list(verifier, verifier->read.slots[SLOT_SIGNATURES]);
    else if (layout->uses[SLOT_SIGNATURE])
        offer_signature(verifier);
    return NULL;
}

/* The time is signed as it arrived, unless `signed` writes it in another way than its header does. */
static void settle_time(struct reading *read, const struct layout *signed_text)
{
    for (size_t i = 0; read->time && i < signed_text->count; i++) {
        const struct piece *piece = &signed_text->pieces[i];

        if (piece->slot == SLOT_TIME &&
            (!bytes_equal(piece->text, read->time->text) || piece->offset != read->time->offset))
            read->slots[SLOT_TIME] = (struct bytes){0};
    }
}

static struct verification verify_one(struct arena *arena, const struct signature *signature,
                                      const struct signing *arrived)
{
    struct verifier verifier = {arena, signature, .offered = value_list(arena)};
    struct bytes *slots = verifier.read.slots;
    struct verification result = {0};

    slots_fill(slots, arena, signature, arrived);
    for (size_t i = 0; i < signature->header_count; i++)
        if ((result.problem = read_header(&verifier, &signature->headers[i], arrived->headers)))
            return result;
    const struct value *carried =
        signature->into ? first_match(arena, signature->into, arrived->fields) : NULL;

    if (value_is_scalar(carried))
        value_append(arena, verifier.offered, carried);
    if (signature->signed_text.uses[SLOT_TIMESTAMP])
        result.timestamp = value_from_bytes(arena, slots[SLOT_TIMESTAMP])->text;
    settle_time(&verifier.read, &signature->signed_text);
    if (signature->key_id && !bytes_equal(slots[SLOT_KEY_ID], bytes_of(signature->key_id)))
        result.problem = WRONG_KEY_ID;
    else if (!signature->public_key && !bytes_equal(slots[SLOT_SECRET], signature->credentials.secret))
        result.problem = WRONG_UNDER_THE_SECRET;
    else
        result.problem = signature_check(arena, signature,
                                         layout_fill(arena, &signature->signed_text, slots, arrived->fields),
                                         verifier.offered);
    return result;
}

/* Only the outcome is kept: the work takes memory by the body's size, which is the sender's to choose. `item`
 * may be NULL. */
static struct verification verify_apart(struct arena *arena, const struct signature *signature,
                                        struct signing message, const struct value *item)
{
    struct arena *scratch = arena_new();
    struct verification result;

    if (item)
        message.fields = batch_of_one(scratch, signature, message.fields, item);
    if (signature->format == FORMAT_RFC9421)
        result = rfc9421_verify(scratch, signature, &message);
    else
        result = verify_one(scratch, signature, &message);
    if (result.problem)
        result.problem = arena_strdup(arena, result.problem);
    if (result.timestamp)
        result.timestamp = arena_strdup(arena, result.timestamp);
    arena_free(scratch);
    return result;
}

struct verification signature_verify(struct arena *arena, const struct signature *signature,
                                     const struct signing *arrived, const struct value *headers)
{
    const struct value *items = batch_items(arena, signature, arrived->fields);
    struct signing message = *arrived;
    struct verification result = {0};

    message.headers = headers;
    message.timestamp = NULL;
    if (!items)
        return verify_apart(arena, signature, message, NULL);
    for (size_t i = 0; !result.problem && i < items->count; i++) {
        result = verify_apart(arena, signature, message, items->items[i]);
        if (result.problem)
            result.problem = arena_printf(arena, "%s (item %zu of %zu)", result.problem, i + 1, items->count);
    }
    return result;
}
