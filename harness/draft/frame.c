/* What every draft has: its head, the variables that it takes from the environment, and its secrets. */
#include "parts.h"

#include "kontrak/base/embedded.h"
#include "kontrak/data/template.h"
#include "kontrak/draft/draft.h"

#include <string.h>

const char *draft_starter(void)
{
    return embedded_find("harness/draft/starter.yaml")->text;
}

struct draft *draft_new(struct arena *arena)
{
    struct draft *draft = ARENA_NEW(arena, struct draft);

    *draft = (struct draft){.arena = arena,
                            .writer = yaml_writer_new(arena),
                            .environment = value_map(arena),
                            .secrets = value_list(arena),
                            .left_out = value_map(arena)};
    return draft;
}

const char *draft_env(struct draft *draft, const char *name, const char *meaning)
{
    if (!value_get(draft->environment, name))
        value_set(draft->arena, draft->environment, name, value_string(draft->arena, meaning));
    return arena_printf(draft->arena, "${env.%s}", name);
}

const struct value *draft_variable(struct draft *draft, const char *name, const char *meaning)
{
    return template_of(draft->arena, "%s", draft_env(draft, name, meaning));
}

const struct value *draft_secret(struct draft *draft, const char *name, const char *meaning)
{
    const struct value *secret = draft_variable(draft, name, meaning);

    if (!value_has_text(draft->secrets, secret))
        value_append(draft->arena, draft->secrets, secret);
    return secret;
}

/* An operation that was given up, or a stub, may have asked for a variable that the draft does not need. */
static bool is_needed(const struct draft *draft, const char *variable)
{
    return template_mentions(draft->writer.entries, arena_printf(draft->arena, "env.%s", variable));
}

void write_secrets(struct draft *draft)
{
    struct value *needed = value_list(draft->arena);

    FOR_MEMBERS (variable, draft->environment) {
        const struct value *secret = template_of(draft->arena, "${env.%s}", variable->key->text);

        if (value_has_text(draft->secrets, secret) && is_needed(draft, variable->key->text))
            value_append(draft->arena, needed, secret);
    }
    if (needed->count > 0)
        yaml_writer_entry(&draft->writer, "secrets", needed);
}

void write_identities_stub(struct yaml_writer *writer)
{
    yaml_writer_stub(writer, "The credentials of a second customer turn on the checks of isolation.",
                     "identities",
                     tree_of(writer->text.arena, "{other_tenant: {bearer: '${env.API_OTHER_TOKEN}'}}"));
}

void write_request_id_stub(struct yaml_writer *writer)
{
    yaml_writer_stub(writer, "If each response has an id of its own, say where.", "request_id",
                     tree_of(writer->text.arena, "{header: X-Request-Id}"));
}

void write_request_entry(struct yaml_writer *writer, const struct value *request)
{
    if (!template_mentions(request, "ref"))
        yaml_writer_comment(
            writer,
            "No field was found for ${ref} (20 letters and digits). A probe needs it in the request.");
    yaml_writer_entry(writer, "request", request);
}

struct yaml_writer draft_head(struct arena *arena)
{
    const char *starter = draft_starter();
    struct yaml_writer head = yaml_writer_new(arena);

    buffer_add(&head.text, starter, (size_t)(strstr(starter, "\n#\n") - starter) + strlen("\n#\n"));
    return head;
}

void write_environment(struct yaml_writer *head, const struct draft *draft)
{
    yaml_writer_comment(head, "A line with no space after its # is a stub: fill it in and take the # away.");
    yaml_writer_comment(
        head, "An audit makes real resources, so aim it at a test system. Set these in the environment:");
    FOR_MEMBERS (variable, draft->environment)
        if (is_needed(draft, variable->key->text))
            yaml_writer_comment(head, "  %-18s %s", variable->key->text, variable->value->text);
}

const char *draft_text(const struct draft *draft, const struct yaml_writer *head)
{
    const struct buffer *text = &draft->writer.text;
    size_t length = text->length - (text_ends_with(text->data, "\n\n") ? 1 : 0);

    return arena_printf(draft->arena, "%s%.*s", head->text.data, (int)length, text->data);
}
