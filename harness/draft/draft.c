/* The draft of an OpenAPI document: its head, its sections and their order. */
#include "kontrak/draft/draft.h"

#include "kontrak/data/document.h"
#include "parts.h"

#include <string.h>

static void write_target(struct draft *draft)
{
    struct arena *arena = draft->arena;
    const char *title = node_text(draft->api.root, "info.title");

    yaml_writer_entry(&draft->writer, "kontrak", value_integer(arena, 1));
    if (text_is_one_line(bytes_of(title)))
        yaml_writer_entry(&draft->writer, "name", value_string(arena, title));
    yaml_writer_entry(&draft->writer, "base_url", template_of(arena, "${env.API_URL}%s", draft->base_path));
    if (draft->preset)
        yaml_writer_entry(&draft->writer, "preset", value_string(arena, draft->preset));
    write_auth(draft);
    write_identities_stub(&draft->writer);
}

/* The `idempotency` of all the operations that take a key, or NULL if they differ. */
static const struct value *shared_key_section(struct draft *draft)
{
    const struct value *shared = NULL;

    for (size_t i = 0; i < draft->operation_count; i++) {
        const struct value *own = key_section(draft, &draft->operations[i]);

        if (own && shared && !value_equal(own, shared))
            return NULL;
        if (own)
            shared = own;
    }
    return shared;
}

static void write_operations(struct draft *draft)
{
    const struct value *shared = shared_key_section(draft);

    yaml_writer_entry(&draft->writer, "idempotency", shared);
    yaml_writer_gap(&draft->writer);
    yaml_writer_open(&draft->writer, "operations");
    for (size_t i = 0; i < draft->operation_count; i++) {
        write_operation(draft, &draft->operations[i], !shared);
        yaml_writer_gap(&draft->writer);
    }
    yaml_writer_close(&draft->writer);
}

static struct yaml_writer head_of(const struct draft *draft, const struct error *unread)
{
    const struct value *servers = server_urls(&draft->api, draft->operations[0].endpoint);
    const char *file = draft->api.root.file;
    struct yaml_writer head = draft_head(draft->arena);

    yaml_writer_comment(&head,
                        *file == '/'
                            ? "Drafted from %s, whose schemas it refers to."
                            : "Drafted from %s, whose schemas it refers to by that path: save it in the "
                              "folder where you ran init.",
                        file);
    if (unread)
        yaml_writer_comment(&head, "Some paths were left out: %s", unread->cause);
    write_environment(&head, draft);
    if (servers->count > 0)
        yaml_writer_comment(&head, *draft->base_path
                                       ? "The document's servers, whose path base_url already has:"
                                       : "The document's servers:");
    FOR_ITEMS (server, servers)
        yaml_writer_comment(&head, "  - %s", server->text);
    return head;
}

/* Puts a deeper cause in the error's place, if there is one. */
static int refuse(const struct draft *draft, const struct error *unread, struct error *err)
{
    if (draft->api.exhaustion)
        *err = *draft->api.exhaustion;
    else if (unread && draft->left_out->count == 0)
        *err = *unread;
    return -1;
}

int draft_from_openapi(const char **out, struct arena *arena, const char *path, const struct value *names,
                       struct error *err)
{
    struct draft *draft = draft_new(arena);

    draft_env(draft, "API_URL", MEANING_OF_API_URL);
    if (openapi_open(&draft->api, arena, path, err) < 0)
        return -1;
    endpoints_read(&draft->api);

    const struct error *unread = openapi_take_fault(&draft->api);

    rank_endpoints(&draft->api);
    if (choose_operations(draft, names, err) < 0)
        return refuse(draft, unread, err);
    draft->preset = preset_of(draft);
    if (draft->preset &&
        document_embedded(&draft->preset_keys, arena,
                          arena_printf(arena, "scenarios/presets/%s.yaml", draft->preset), err) < 0)
        return -1;
    write_target(draft);
    yaml_writer_gap(&draft->writer);
    write_ids(draft);
    write_errors(draft);
    yaml_writer_gap(&draft->writer);
    write_operations(draft);
    write_secrets(draft);
    write_other_operations(draft);
    if (draft->api.exhaustion)
        return refuse(draft, unread, err);

    struct yaml_writer head = head_of(draft, unread);

    *out = draft_text(draft, &head);
    return 0;
}
