/* A loaded contract as a file again. Loading drops what is turned off, so that has to be put back. */
#include "conceal.h"
#include "kontrak/base/character.h"
#include "kontrak/base/encoding.h"
#include "kontrak/contract/contract.h"
#include "kontrak/data/json.h"
#include "kontrak/data/yaml.h"
#include "kontrak/schema/schema.h"
#include "kontrak/sign/signature.h"
#include "shape.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Says what the operation does not take over from the top-level sections. */
static const struct value *standalone(struct arena *arena, const struct value *root,
                                      const struct value *given)
{
    const struct value *shared = value_get(root, "idempotency"), *own = value_get(given, "idempotency");
    struct value *operation = value_clone(arena, given);

    if (!value_get(given, "lifecycle") && value_get(root, "lifecycle"))
        value_set(arena, operation, "lifecycle", &value_false);
    if (!own) {
        value_set(arena, operation, "idempotency", &value_false);
        return operation;
    }

    struct value *idempotency = value_clone(arena, own);

    FOR_MEMBERS (member, shared)
        if (!value_get(own, member->key->text))
            value_add(arena, idempotency, member->key, &value_null);
    value_set(arena, operation, "idempotency", idempotency);
    return operation;
}

/* The loader has made these relative to the working folder, where the printed file may not end up. */
static const struct value *with_full_paths(struct arena *arena, const struct value *given,
                                           const struct value *shape)
{
    struct value *section = value_clone(arena, given);

    FOR_MEMBERS (member, given) {
        bool is_file = value_is_text(shape_get(shape_member(shape, member->key), "format"), "file");
        char *path = is_file ? realpath(member->value->text, NULL) : NULL;

        if (path)
            value_set(arena, section, member->key->text, value_string(arena, path));
        free(path);
    }
    return section;
}

static const struct value *as_file(struct arena *arena, const struct contract *contract, bool has_full_paths)
{
    const struct value *root = contract->root, *given = value_get(root, "operations");
    struct value *file = value_map(arena), *operations = value_map(arena);

    /* In the order of the table of keys, so that the order of the layers does not show. */
    FOR_MEMBERS (known, shape_get(shape_named("contract"), "keys")) {
        const struct value *section = value_get(root, known->key->text);

        if (section && has_full_paths && shape_get(known->value, "keys"))
            section = with_full_paths(arena, section, known->value);
        if (section)
            value_add(arena, file, known->key, section);
    }
    /* Its keys are merged in. Naming it again would bring back those that a file removed. */
    value_remove(file, "preset");
    if (value_get(root, "vars"))
        value_set(arena, file, "vars", contract->variables.variables);
    if (!value_get(root, "idempotency"))
        value_set(arena, file, "idempotency", &value_false);
    FOR_MEMBERS (operation, given)
        value_add(arena, operations, operation->key, standalone(arena, root, operation->value));
    if (given)
        value_set(arena, file, "operations", operations);
    return file;
}

/* [redacted] is no key for a scheme that decodes its secret. 64 zeros are one, in hex and in base64. */
static void keep_signature_loadable(struct arena *arena, struct value *holder, const char *key,
                                    const struct scope *variables)
{
    const struct value *given = value_get(value_get(holder, key), "signature");
    const struct signature *loaded;
    struct error ignored;

    if (!given || signature_load(&loaded, arena, given, variables, &ignored) == 0)
        return;

    struct value *section = value_clone(arena, value_get(holder, key)),
                 *signature = value_clone(arena, given);

    value_set(arena, signature, "secret", value_string(arena, arena_printf(arena, "%064d", 0)));
    /* They are no RSA or ECDSA key. */
    if (signature_load(&loaded, arena, signature, variables, &ignored) < 0)
        return;
    value_set(arena, section, "signature", signature);
    value_set(arena, holder, key, section);
}

static void keep_signatures_loadable(struct arena *arena, struct value *file)
{
    const struct scope variables = {.variables = value_get(file, "vars")};
    const struct value *given = value_get(file, "identities");

    keep_signature_loadable(arena, file, "auth", &variables);
    keep_signature_loadable(arena, file, "receiver", &variables);
    keep_signature_loadable(arena, file, "sender", &variables);
    if (!given)
        return;

    struct value *identities = value_clone(arena, given);

    FOR_MEMBERS (identity, given)
        keep_signature_loadable(arena, identities, identity->key->text, &variables);
    value_set(arena, file, "identities", identities);
}

int contract_print(struct bytes *out, struct arena *arena, const struct contract *contract, struct error *err)
{
    struct value *file =
        value_clone(arena, conceal_secrets(arena, contract, contract_secrets(arena, contract),
                                           as_file(arena, contract, true)));

    keep_signatures_loadable(arena, file);
    return yaml_write(out, arena, file, err);
}

static const char *as_utf8(struct arena *arena, const struct value *scalar)
{
    struct buffer text = buffer_new(arena);

    characters_add(&text, value_bytes(scalar), SIZE_MAX);
    return text.data;
}

static json_t *as_json(struct arena *arena, const struct value *value)
{
    if (value_is_scalar(value)) {
        json_t *scalar = value->type == VALUE_STRING ? NULL : json_loads(value->text, JSON_DECODE_ANY, NULL);

        /* A number that jansson cannot hold becomes a string. */
        return scalar ? scalar : json_string(as_utf8(arena, value));
    }
    json_t *tree = value->type == VALUE_LIST ? json_array() : json_object();

    FOR_ITEMS (item, value)
        json_array_append_new(tree, as_json(arena, item));
    FOR_MEMBERS (member, value)
        json_object_set_new(tree, as_utf8(arena, member->key), as_json(arena, member->value));
    return tree;
}

json_t *contract_json(const struct contract *contract, struct secrets *secrets)
{
    struct arena *arena = arena_new();
    json_t *json = as_json(arena, conceal_secrets(arena, contract, secrets, as_file(arena, contract, false)));

    arena_free(arena);
    return json;
}

/* Each shard of a CI matrix may start the target on whatever port is free. */
static struct bytes without_loopback_ports(struct arena *arena, const char *text)
{
    static const char *const hosts[] = {
        "://127.0.0.1:", "://localhost:", "://[::1]:", "\"127.0.0.1:", "\"localhost:", "\"[::1]:"};
    struct buffer kept = buffer_new(arena);

    while (*text) {
        buffer_add_char(&kept, *text++);
        for (size_t i = 0; i < COUNT_OF(hosts) && text[-1] == ':'; i++)
            if (kept.length >= strlen(hosts[i]) &&
                strcmp(kept.data + kept.length - strlen(hosts[i]), hosts[i]) == 0)
                text += strspn(text, "0123456789");
    }
    return buffer_bytes(&kept);
}

const char *contract_digest(struct arena *arena, const struct contract *contract)
{
    struct arena *scratch = arena_new();
    struct secrets *secrets = contract_secrets(scratch, contract);
    struct buffer text = buffer_new(scratch);

    json_write(&text, conceal_secrets(scratch, contract, secrets, as_file(scratch, contract, false)),
               JSON_STYLE_COMPACT);
    json_write(&text, schema_library_files(scratch, contract->schemas), JSON_STYLE_COMPACT);

    const char *digest =
        arena_printf(arena, "sha256:%s", sha256_hex(scratch, without_loopback_ports(scratch, text.data)));

    arena_free(scratch);
    return digest;
}
