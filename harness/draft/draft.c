/* The draft as a whole: its head, its sections and their order. */
#include "kontrak/draft/draft.h"

#include "kontrak/base/embedded.h"
#include "kontrak/data/document.h"
#include "kontrak/data/template.h"
#include "parts.h"

#include <string.h>

const char *draft_starter(void)
{
    return embedded_find("harness/draft/starter.yaml")->text;
}

const char *draft_env(struct draft *draft, const char *name, const char *meaning)
{
    if (!value_get(draft->environment, name))
        value_set(draft->arena, draft->environment, name, value_string(draft->arena, meaning));
    return arena_printf(draft->arena, "${env.%s}", name);
}

const struct value *draft_secret(struct draft *draft, const char *name, const char *meaning)
{
    const struct value *secret = template_of(draft->arena, "%s", draft_env(draft, name, meaning));

    if (!value_has_text(draft->secrets, secret))
        value_append(draft->arena, draft->secrets, secret);
    return secret;
}

static void write_target(struct draft *draft)
{
    struct arena *arena = draft->arena;
    const char *title = node_text(draft->api.root, "info.title");

    sheet_entry(&draft->sheet, "kontrak", value_integer(arena, 1));
    sheet_entry(&draft->sheet, "name", text_is_one_line(bytes_of(title)) ? value_string(arena, title) : NULL);
    sheet_entry(&draft->sheet, "base_url", template_of(arena, "${env.API_URL}%s", draft->base_path));
    sheet_entry(&draft->sheet, "preset", draft->preset ? value_string(arena, draft->preset) : NULL);
    write_auth(draft);
    sheet_stub(&draft->sheet, "The credentials of a second customer turn on the checks of isolation.",
               "identities", tree_of(arena, "{other_tenant: {bearer: '${env.API_OTHER_TOKEN}'}}"));
}

/* The `idempotency` of all the operations that take a key, or NULL if they differ. */
static const struct value *shared_key_section(struct draft *draft)
{
    const struct value *shared = NULL;

    for (size_t i = 0; i < draft->operation_count; i++) {
        const struct value *own = key_section(draft, &draft->operations[i]);

        if (own && shared && !value_equal(own, shared))
            return NULL;
        shared = own ? own : shared;
    }
    return shared;
}

static void write_operations(struct draft *draft)
{
    const struct value *shared = shared_key_section(draft);

    sheet_entry(&draft->sheet, "idempotency", shared);
    sheet_gap(&draft->sheet);
    sheet_open(&draft->sheet, "operations");
    for (size_t i = 0; i < draft->operation_count; i++) {
        write_operation(draft, &draft->operations[i], !shared);
        sheet_gap(&draft->sheet);
    }
    sheet_close(&draft->sheet);
}

/* An operation that was given up, or a stub, may have asked for a variable that the draft does not need. */
static bool is_needed(const struct draft *draft, const char *variable)
{
    return template_mentions(draft->sheet.entries, arena_printf(draft->arena, "env.%s", variable));
}

static void write_secrets(struct draft *draft)
{
    struct value *needed = value_list(draft->arena);

    FOR_MEMBERS (variable, draft->environment) {
        const struct value *secret = template_of(draft->arena, "${env.%s}", variable->key->text);

        if (value_has_text(draft->secrets, secret) && is_needed(draft, variable->key->text))
            value_append(draft->arena, needed, secret);
    }
    sheet_entry(&draft->sheet, "secrets", needed->count > 0 ? needed : NULL);
}

static const char *head_of(const struct draft *draft, const struct error *unread)
{
    const struct value *servers = server_urls(&draft->api, draft->operations[0].endpoint);
    const char *file = draft->api.root.file, *starter = draft_starter();
    struct sheet head = sheet_new(draft->arena);

    /* The starter's lines for editors. */
    buffer_add(&head.text, starter, (size_t)(strstr(starter, "\n#\n") - starter) + strlen("\n#\n"));
    sheet_comment(&head,
                  *file == '/' ? "Drafted from %s, whose schemas it refers to."
                               : "Drafted from %s, whose schemas it refers to by that path: save it in the "
                                 "folder where you ran init.",
                  file);
    if (unread)
        sheet_comment(&head, "Some paths were left out: %s", unread->cause);
    sheet_comment(&head, "A line with no space after its # is a stub: fill it in and take the # away.");
    sheet_comment(&head,
                  "An audit makes real resources, so aim it at a test system. Set these in the environment:");
    FOR_MEMBERS (variable, draft->environment)
        if (is_needed(draft, variable->key->text))
            sheet_comment(&head, "  %-18s %s", variable->key->text, variable->value->text);
    if (servers->count > 0)
        sheet_comment(&head, *draft->base_path ? "The document's servers, whose path base_url already has:"
                                               : "The document's servers:");
    FOR_ITEMS (server, servers)
        sheet_comment(&head, "  - %s", server->text);
    return head.text.data;
}

/* With no deeper cause, the error stays as it is. */
static int refuse(const struct error *deeper_cause, struct error *err)
{
    if (deeper_cause)
        *err = *deeper_cause;
    return -1;
}

int draft_from_openapi(const char **out, struct arena *arena, const char *path, const struct value *names,
                       struct error *err)
{
    struct draft draft = {.arena = arena,
                          .sheet = sheet_new(arena),
                          .environment = value_map(arena),
                          .secrets = value_list(arena),
                          .left_out = value_map(arena)};

    draft_env(&draft, "API_URL", "your test system's scheme, host and port, as in http://127.0.0.1:8080");
    if (openapi_open(&draft.api, arena, path, err) < 0)
        return -1;
    const struct error *unread = openapi_take_fault(&draft.api);

    rank_endpoints(&draft.api);
    if (choose_operations(&draft, names, err) < 0)
        return refuse(draft.api.exhaustion         ? draft.api.exhaustion
                      : draft.left_out->count == 0 ? unread
                                                   : NULL,
                      err);
    draft.preset = preset_of(&draft);
    if (draft.preset &&
        document_embedded(&draft.preset_keys, arena,
                          arena_printf(arena, "scenarios/presets/%s.yaml", draft.preset), err) < 0)
        return -1;
    write_target(&draft);
    sheet_gap(&draft.sheet);
    write_ids(&draft);
    write_errors(&draft);
    sheet_gap(&draft.sheet);
    write_operations(&draft);
    write_secrets(&draft);
    write_other_operations(&draft);
    if (draft.api.exhaustion)
        return refuse(draft.api.exhaustion, err);

    size_t length = draft.sheet.text.length - (text_ends_with(draft.sheet.text.data, "\n\n") ? 1 : 0);

    *out = arena_printf(arena, "%s%.*s", head_of(&draft, unread), (int)length, draft.sheet.text.data);
    return 0;
}
