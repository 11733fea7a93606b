#include "scheme.h"

#include <string.h>

/* A shorter part of a secret would blot out ordinary text if it were redacted. */
enum { SHORTEST_SECRET_HALF = 4, SHORTEST_SECRET_LINE = 16 };

struct signer {
    struct arena *arena;
    const struct signature *signature;
    const struct signing *signing;
    struct bytes slots[SLOT_COUNT];
    struct error *err;
};

bool forgery_has_good_signature(enum forgery forgery)
{
    return forgery == FORGERY_NONE || forgery == FORGERY_GOOD_THEN_BAD || forgery == FORGERY_BAD_THEN_GOOD ||
           forgery == FORGERY_GOOD_IN_MIDDLE;
}

bool forgery_named(enum forgery *out, const char *name)
{
    static const char *const names[] = {
        [FORGERY_NONE] = "none",
        [FORGERY_MISSING] = "missing",
        [FORGERY_EMPTY] = "empty",
        [FORGERY_BLANK] = "blank",
        [FORGERY_WRONG_SECRET] = "wrong-secret",
        [FORGERY_ALTERED] = "altered",
        [FORGERY_HALF] = "half",
        [FORGERY_JUNK] = "junk",
        [FORGERY_NON_ASCII] = "non-ascii",
        [FORGERY_GOOD_THEN_BAD] = "good-then-bad",
        [FORGERY_BAD_THEN_GOOD] = "bad-then-good",
        [FORGERY_GOOD_IN_MIDDLE] = "good-in-middle",
    };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            *out = (enum forgery)i;
            return true;
        }
    }
    return false;
}

/* Never ends inside a character, since it may go into JSON. */
static struct bytes first_half(struct bytes text)
{
    size_t length = text.length / 2;

    while (length > 0 && (text.data[length] & 0xc0) == 0x80)
        length--;
    return (struct bytes){text.data, length};
}

/* A key in PEM may come back with other line breaks. */
static void add_pem_lines(struct value *secrets, struct arena *arena, const char *pem)
{
    for (const char *line = pem; *line; line += strspn(line, " \r\n")) {
        size_t length = strcspn(line, "\r\n");

        if (length >= SHORTEST_SECRET_LINE && *line != '-')
            value_append(arena, secrets, value_from_bytes(arena, (struct bytes){line, length}));
        line += length;
    }
}

const struct value *signature_secrets(struct arena *arena, const struct signature *signature)
{
    struct bytes secret = signature->credentials.secret;
    struct value *secrets = value_list(arena);

    if (secret.length == 0)
        return secrets;
    value_append(arena, secrets, value_from_bytes(arena, secret));
    if (signature->key_text)
        value_append(arena, secrets, value_string(arena, signature->key_text));
    if (signature->public_key && strchr(secret.data, '\n'))
        add_pem_lines(secrets, arena, secret.data);
    /* FORGERY_HALF sends it. */
    if (signature->algorithm == TOKEN && first_half(secret).length >= SHORTEST_SECRET_HALF)
        value_append(arena, secrets, value_from_bytes(arena, first_half(secret)));
    return secrets;
}

static int sign_with_secret(struct bytes *out, const struct signer *signer, bool alter)
{
    const struct signature *signature = signer->signature;
    struct bytes message =
        layout_fill(signer->arena, &signature->signed_text, signer->slots, signer->signing->fields);

    if (alter) {
        struct buffer altered = buffer_new(signer->arena);

        buffer_add(&altered, message.data, message.length);
        buffer_add_char(&altered, '0');
        message = buffer_bytes(&altered);
    }
    return signature_compute(out, signer->arena, signature, &signature->credentials, message, signer->err);
}

static int sign_with_wrong_secret(struct bytes *out, const struct signer *signer)
{
    return signature_compute_wrong(out, signer->arena, signer->signature, signer->slots,
                                   signer->signing->fields, signer->err);
}

/* It has the right one's size, to get past a check of length, but nothing of its text: a lenient decoder
 * would drop the strange bytes and accept what was left. */
static struct bytes non_ascii(struct arena *arena, size_t length)
{
    struct buffer text = buffer_new(arena);

    do
        buffer_add_string(&text, "\xc3\xa9");
    while (text.length + 2 <= length);
    if (text.length < length)
        buffer_add_char(&text, '!');
    return buffer_bytes(&text);
}

/* The text that stands for ${signature}. */
static int forge(struct bytes *out, const struct signer *signer)
{
    const struct signature *signature = signer->signature;
    enum forgery forgery = signer->signing->forgery;

    /* A token signs no bytes that could be altered. */
    if (forgery == FORGERY_WRONG_SECRET || (forgery == FORGERY_ALTERED && signature->algorithm == TOKEN))
        return sign_with_wrong_secret(out, signer);
    if (sign_with_secret(out, signer, forgery == FORGERY_ALTERED) < 0)
        return -1;
    if (forgery == FORGERY_EMPTY || forgery == FORGERY_BLANK)
        *out = bytes_of("");
    else if (forgery == FORGERY_HALF)
        *out = first_half(*out);
    else if (forgery == FORGERY_JUNK)
        *out = bytes_of("!not*a*signature!");
    else if (forgery == FORGERY_NON_ASCII)
        *out = non_ascii(signer->arena, out->length);
    return 0;
}

static struct bytes list_item(const struct signer *signer, struct bytes text)
{
    struct bytes slots[SLOT_COUNT];

    memcpy(slots, signer->slots, sizeof slots);
    slots[SLOT_SIGNATURE] = text;
    return layout_fill(signer->arena, &signer->signature->list_item, slots, signer->signing->fields);
}

/* The text that stands for ${signatures}. */
static int make_list(struct bytes *out, const struct signer *signer)
{
    enum forgery forgery = signer->signing->forgery;
    const char *separator = signer->signature->list_separator.data;
    struct bytes bad;

    *out = list_item(signer, signer->slots[SLOT_SIGNATURE]);
    if (forgery == FORGERY_NONE || !forgery_has_good_signature(forgery))
        return 0;
    if (!signature_traits(signer->signature).has_list)
        return error_set(signer->err, "this signature scheme has no list, so it cannot carry two signatures");
    if (sign_with_wrong_secret(&bad, signer) < 0)
        return -1;
    bad = list_item(signer, bad);
    if (forgery != FORGERY_GOOD_THEN_BAD)
        *out = bytes_of(arena_printf(signer->arena, "%s%s%s", bad.data, separator, out->data));
    if (forgery != FORGERY_BAD_THEN_GOOD)
        *out = bytes_of(arena_printf(signer->arena, "%s%s%s", out->data, separator, bad.data));
    return 0;
}

static int add_header(struct value *headers, const struct signer *signer, const struct header_layout *header)
{
    enum forgery forgery = layout_has_signature(&header->layout) ? signer->signing->forgery : FORGERY_NONE;
    struct bytes text = bytes_of("");

    if (forgery == FORGERY_MISSING)
        return 0;
    if (!header_matters(signer->signature, header) && header_in(signer->signing->headers, header->name->text))
        return 0;
    if (forgery != FORGERY_BLANK)
        text = layout_fill(signer->arena, &header->layout, signer->slots, signer->signing->fields);
    if (strcspn(text.data, "\r\n") < text.length)
        return error_set(signer->err, "the header %s would hold a line break or a NUL", header->name->text);
    value_add(signer->arena, headers, header->name, value_from_bytes(signer->arena, text));
    return 0;
}

static int put_in_body(const struct value **out, const struct signer *signer)
{
    const struct value *fields = signer->signing->fields, *text = NULL;

    if (!fields)
        return error_set(signer->err, "this signature goes into the body, so the event needs json or form");
    if (signer->signing->forgery != FORGERY_MISSING)
        text = value_from_bytes(signer->arena, signer->slots[SLOT_SIGNATURE]);
    *out = jsonpath_edit(signer->arena, signer->signature->into, fields, text);
    if (!*out && text)
        return error_set(signer->err,
                         "the event's body has no place for the signature at the scheme's \"into\"");
    if (!*out)
        *out = fields;
    return 0;
}

static int sign_one(struct signed_event *out, struct arena *arena, const struct signature *signature,
                    const struct signing *signing, struct error *err)
{
    struct signer signer = {arena, signature, signing, .err = err};
    struct value *headers = value_map(arena);

    if (!signature_traits(signature).can_sign)
        return error_set(err, "a public_key only verifies; to sign, give the private key as \"secret\"");
    if (signature->signed_text.uses[SLOT_SORTED_FORM] && signing->fields && looks_like_json(signing->body))
        return error_set(
            err, "this scheme signs the fields of a form, so the body must be \"form\", not \"json\"");
    slots_fill(signer.slots, arena, signature, signing);
    *out = (struct signed_event){.headers = headers};
    if (forge(&signer.slots[SLOT_SIGNATURE], &signer) < 0 ||
        make_list(&signer.slots[SLOT_SIGNATURES], &signer) < 0)
        return -1;
    for (size_t i = 0; i < signature->header_count; i++)
        if (add_header(headers, &signer, &signature->headers[i]) < 0)
            return -1;
    return signature->into ? put_in_body(&out->fields, &signer) : 0;
}

int signature_sign(struct signed_event *out, struct arena *arena, const struct signature *signature,
                   const struct signing *signing, struct error *err)
{
    const struct value *items = batch_items(arena, signature, signing->fields);
    struct value *signed_items = value_list(arena);

    if (!items)
        return sign_one(out, arena, signature, signing, err);
    FOR_ITEMS (item, items) {
        struct signing one = *signing;

        one.fields = batch_of_one(arena, signature, signing->fields, item);
        if (signing->forged_item != 0 && signing->forged_item != signed_items->count + 1)
            one.forgery = FORGERY_NONE;
        if (sign_one(out, arena, signature, &one, err) < 0)
            return -1;

        const struct value *signed_item = value_item(batch_items(arena, signature, out->fields), 0);

        value_append(arena, signed_items, signed_item ? signed_item : item);
    }
    out->fields = jsonpath_edit(arena, signature->each, signing->fields, signed_items);
    return 0;
}

static const struct value *transplant_one(struct arena *arena, const struct signature *signature,
                                          const struct value *from, const struct value *to)
{
    const struct value *edited =
        jsonpath_edit(arena, signature->into, to, first_match(arena, signature->into, from));

    return edited ? edited : to;
}

const struct value *signature_transplant(struct arena *arena, const struct signature *signature,
                                         const struct signed_event *signed_event, const struct value *fields)
{
    if (!signature->into)
        return fields;

    const struct value *donors = batch_items(arena, signature, signed_event->fields);
    const struct value *items = batch_items(arena, signature, fields);
    struct value *moved = value_list(arena);

    if (!items || value_count(items) != value_count(donors))
        return transplant_one(arena, signature, signed_event->fields, fields);
    FOR_ITEMS (item, items) {
        const struct value *donor = value_item(donors, moved->count);
        const struct value *one =
            transplant_one(arena, signature, batch_of_one(arena, signature, signed_event->fields, donor),
                           batch_of_one(arena, signature, fields, item));
        const struct value *changed = value_item(batch_items(arena, signature, one), 0);

        value_append(arena, moved, changed ? changed : item);
    }
    return jsonpath_edit(arena, signature->each, fields, moved);
}
