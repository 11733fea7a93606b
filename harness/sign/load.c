#include "scheme.h"

#include "kontrak/base/suggest.h"
#include "kontrak/data/document.h"

#include <string.h>

/* In the order of their enums. The first of each is the default. */
static const char *const algorithms[] = {"hmac-sha256", "hmac-sha1",  "hmac-sha512",       "sha512",
                                         "ed25519",     "rsa-sha256", "ecdsa-p256-sha256", "token",
                                         NULL};
static const char *const key_formats[] = {"text", "hex", "base64", NULL};
static const char *const formats[] = {"plain", "rfc9421", NULL};

struct loader {
    struct arena *arena;
    const struct value *section, *scheme; /* the first is written over the second, which may be NULL */
    const struct scope *variables;
    struct signature *signature;
    struct error *err;
};

/* NULL if it is unset, or set to null. */
static const struct value *setting(const struct loader *loader, const char *key)
{
    const struct value *value = value_get(loader->section, key);

    if (!value)
        value = value_get(loader->scheme, key);
    return value_is(value, VALUE_NULL) ? NULL : value;
}

/* Always in the user's file, even for a setting that the named scheme gave. */
static struct place place_of(const struct loader *loader, const char *key)
{
    const struct value *value = value_get(loader->section, key);

    return value && value->place.source ? value->place : loader->section->place;
}

/* A named scheme's templates do not see the contract's variables. */
static const struct scope *variables_for(const struct loader *loader, const char *key)
{
    return value_get(loader->section, key) ? loader->variables : NULL;
}

static int index_of(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

static int refuse_name(const struct loader *loader, struct place place, const char *kind, const char *typed,
                       const char *const *names)
{
    struct suggestion suggestion = {.typed = typed};
    struct buffer all = buffer_new(loader->arena);

    for (size_t i = 0; names[i]; i++) {
        suggestion_offer(&suggestion, names[i]);
        buffer_printf(&all, "%s%s", i == 0 ? "; expected one of " : ", ", names[i]);
    }
    return error_at(loader->err, place, "unknown %s \"%s\"%s", kind, typed,
                    suggestion.best ? suggestion_hint(loader->arena, &suggestion) : all.data);
}

/* Leaves *out as it is if there is no value. */
static int read_text(struct bytes *out, const struct loader *loader, const struct value *value)
{
    if (value && !value_is_scalar(value))
        return error_at(loader->err, value->place, "expected text, not %s", value_type_name(value));
    return value ? template_text(out, loader->arena, value, loader->variables, NULL, loader->err) : 0;
}

/* The index of the name that is chosen, or -1. */
static int read_choice(const struct loader *loader, const char *key, const char *kind,
                       const char *const *names)
{
    struct bytes name = bytes_of(names[0]);

    if (read_text(&name, loader, setting(loader, key)) < 0)
        return -1;

    int index = index_of(names, name.data);

    return index >= 0 ? index : refuse_name(loader, place_of(loader, key), kind, name.data, names);
}

static int load_named_scheme(struct loader *loader)
{
    const struct value *schemes;

    if (!setting(loader, "scheme"))
        return 0;
    if (document_embedded(&schemes, loader->arena, "scenarios/schemes.yaml", loader->err) < 0)
        return -1;

    const char **names = ARENA_ARRAY(loader->arena, const char *, schemes->count + 1);

    for (size_t i = 0; i < schemes->count; i++)
        names[i] = schemes->members[i].key->text;

    int index = read_choice(loader, "scheme", "signature scheme", names);

    if (index < 0)
        return -1;

    struct value *scheme = value_clone(loader->arena, schemes->members[index].value);

    if (setting(loader, "headers") || setting(loader, "into")) {
        value_remove(scheme, "headers");
        value_remove(scheme, "into");
        value_remove(scheme, "each");
    }
    loader->scheme = scheme;
    return 0;
}

static int load_method(const struct loader *loader)
{
    int algorithm, encoding, format;

    if ((algorithm = read_choice(loader, "algorithm", "algorithm", algorithms)) < 0 ||
        (encoding = read_choice(loader, "encoding", "encoding", encoding_names)) < 0 ||
        (format = read_choice(loader, "format", "format", formats)) < 0)
        return -1;
    loader->signature->algorithm = (enum algorithm)algorithm;
    loader->signature->encoding = (enum encoding)encoding;
    loader->signature->format = (enum scheme_format)format;
    loader->signature->minifies = value_is_true(setting(loader, "minify"));
    return 0;
}

static int read_key(struct key_setting *out, const struct loader *loader, const char *key, const char *prefix)
{
    int format = read_choice(loader, "key", "key format", key_formats);

    if (format < 0)
        return -1;
    *out = (struct key_setting){.format = (enum key_format)format, .place = place_of(loader, key)};
    out->has_exact_size = setting(loader, "public_key_prefix") != NULL;
    if (read_text(&out->prefix, loader, setting(loader, prefix)) < 0)
        return -1;
    return read_text(&out->text, loader, setting(loader, key));
}

static int load_keys(const struct loader *loader)
{
    struct key_setting key;

    if (!setting(loader, "secret") && !setting(loader, "public_key"))
        return error_at(loader->err, place_of(loader, "secret"),
                        "a signature needs a \"secret\", or for a sender a \"public_key\"");
    if (setting(loader, "secret") &&
        (read_key(&key, loader, "secret", "key_prefix") < 0 ||
         credentials_load_secret(loader->signature, loader->arena, &key, loader->err) < 0))
        return -1;
    if (!setting(loader, "public_key"))
        return 0;
    if (read_key(&key, loader, "public_key", "public_key_prefix") < 0)
        return -1;
    return credentials_load_public_key(loader->signature, loader->arena, &key, loader->err);
}

static int load_key_id(const struct loader *loader)
{
    struct bytes id = {0};

    if (read_text(&id, loader, setting(loader, "key_id")) < 0)
        return -1;
    for (size_t i = 0; i < id.length; i++)
        if (id.data[i] < ' ' || id.data[i] > '~' || id.data[i] == '"' || id.data[i] == '\\')
            return error_at(loader->err, place_of(loader, "key_id"),
                            "key_id must be printable ASCII, with no quote or backslash");
    loader->signature->key_id = id.data;
    return 0;
}

static int load_signed(const struct loader *loader)
{
    const struct value *text = setting(loader, "signed");
    struct signature *signature = loader->signature;

    if (signature->algorithm == TOKEN)
        return 0;
    if (!text)
        return error_at(loader->err, place_of(loader, "signed"), "a signature needs %s\"signed\"",
                        loader->scheme ? "" : "a \"scheme\", or ");
    if (layout_load(&signature->signed_text, loader->arena, text, SLOT_SECRET,
                    variables_for(loader, "signed"), loader->err) < 0)
        return -1;
    if (signature->algorithm == PLAIN_SHA512 && !signature->signed_text.uses[SLOT_SECRET])
        return error_at(loader->err, place_of(loader, "signed"),
                        "sha512 has no key, so \"signed\" must hold ${secret}; or use hmac-sha512");
    return 0;
}

/* A token's ${secret} is its signature, and has to be forged with it. */
static int load_carrier(struct layout *out, const struct loader *loader, const char *key,
                        const struct value *text, enum slot last)
{
    if (layout_load(out, loader->arena, text, last, variables_for(loader, key), loader->err) < 0)
        return -1;
    for (size_t i = 0; loader->signature->algorithm == TOKEN && i < out->count; i++) {
        if (out->pieces[i].slot == SLOT_SECRET) {
            out->pieces[i].slot = SLOT_SIGNATURE;
            out->uses[SLOT_SIGNATURE] = true;
        }
    }
    return 0;
}

/* Under `list: null`, a named scheme's own headers carry one item of its list, and so keep their form. */
static int load_lone_item(const struct loader *loader)
{
    const struct value *item = value_at(loader->scheme, "list.item");

    if (!item || setting(loader, "headers") != value_get(loader->scheme, "headers"))
        return 0;
    return load_carrier(&loader->signature->list_item, loader, "list", item, SLOT_SIGNATURE);
}

static int load_list(const struct loader *loader)
{
    const struct value *list = setting(loader, "list"), *item = value_get(list, "item");
    struct signature *signature = loader->signature;

    if (!list)
        return load_lone_item(loader);
    if (read_text(&signature->list_separator, loader, value_get(list, "separator")) < 0)
        return -1;
    if (!item || signature->list_separator.length == 0)
        return error_at(loader->err, list->place, "a list needs an \"item\" and a \"separator\"");
    if (load_carrier(&signature->list_item, loader, "list", item, SLOT_SIGNATURE) < 0)
        return -1;
    if (!layout_has_signature(&signature->list_item))
        return error_at(loader->err, item->place, "a list's item must hold ${signature}");
    return 0;
}

static bool is_header_name(struct bytes name)
{
    for (size_t i = 0; i < name.length; i++)
        if (name.data[i] <= ' ' || name.data[i] > '~' || strchr("\"(),/:;<=>?@[\\]{}", name.data[i]))
            return false;
    return name.length > 0;
}

static int load_header(const struct loader *loader, const struct member *member)
{
    struct signature *signature = loader->signature;
    enum slot last = signature->list_item.count > 0 ? SLOT_SIGNATURES : SLOT_SIGNATURE;
    struct header_layout header;
    struct bytes name = {0};

    if (read_text(&name, loader, member->key) < 0)
        return -1;
    if (!is_header_name(name))
        return error_at(loader->err, member->key->place, "this is not a valid header name");
    header.name = value_from_bytes(loader->arena, name);
    if (load_carrier(&header.layout, loader, "headers", member->value, last) < 0)
        return -1;
    ARENA_PUSH(loader->arena, signature->headers, signature->header_count, header);
    return 0;
}

static int load_headers(const struct loader *loader)
{
    const struct value *headers = setting(loader, "headers");

    if (headers && headers->type != VALUE_MAP)
        return error_at(loader->err, headers->place, "expected a mapping from header names to text");
    FOR_MEMBERS (member, headers)
        if (load_header(loader, member) < 0)
            return -1;
    return 0;
}

static int load_into(const struct loader *loader)
{
    struct signature *signature = loader->signature;
    struct place place = place_of(loader, "into");
    struct bytes path = {0};

    if (!setting(loader, "into"))
        return 0;
    if (read_text(&path, loader, setting(loader, "into")) < 0 ||
        layout_path(&signature->into, loader->arena, path, place, loader->err) < 0)
        return -1;
    if (signature_traits(signature).signs_body)
        return error_at(
            loader->err, place,
            "a signature inside the body cannot sign ${body}; sign its parts with ${field('$.path')}");
    return 0;
}

static int load_each(const struct loader *loader)
{
    struct signature *signature = loader->signature;
    struct place place = place_of(loader, "each");
    struct bytes path = bytes_of(""), into = bytes_of("");

    if (!setting(loader, "each"))
        return 0;
    if (read_text(&path, loader, setting(loader, "each")) < 0 ||
        read_text(&into, loader, setting(loader, "into")) < 0)
        return -1;

    const char *first = arena_printf(loader->arena, "%s[0]", path.data);

    if (!signature->into || strncmp(into.data, first, strlen(first)) != 0)
        return error_at(loader->err, place, "to sign each item, \"into\" must start with %s", first);
    if (jsonpath_parse(&signature->each, loader->arena, path, loader->err) == 0)
        return 0;
    loader->err->place = place;
    return -1;
}

static int check_carried(const struct loader *loader)
{
    const struct signature *signature = loader->signature;

    for (size_t i = 0; i < signature->header_count; i++)
        if (layout_has_signature(&signature->headers[i].layout))
            return 0;
    if (signature->into)
        return 0;
    return error_at(
        loader->err, place_of(loader, "headers"),
        "nothing carries the signature: put ${signature} in one of \"headers\", or give \"into\"");
}

int signature_load(const struct signature **out, struct arena *arena, const struct value *section,
                   const struct scope *variables, struct error *err)
{
    struct loader loader = {arena, section, NULL, variables, ARENA_NEW(arena, struct signature), err};

    if (load_named_scheme(&loader) < 0 || load_method(&loader) < 0 || load_keys(&loader) < 0 ||
        load_key_id(&loader) < 0 || load_signed(&loader) < 0 || load_list(&loader) < 0 ||
        load_headers(&loader) < 0 || load_into(&loader) < 0 || load_each(&loader) < 0 ||
        check_carried(&loader) < 0)
        return -1;
    if (loader.signature->public_key && signature_uses(loader.signature, SLOT_SECRET))
        return error_at(err, place_of(&loader, "signed"),
                        "a private key cannot be signed or sent as ${secret}");
    *out = loader.signature;
    return 0;
}
