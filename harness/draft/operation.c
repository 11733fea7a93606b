/* Writes one operation. What the document leaves in doubt becomes a stub, so that it raises no false alarm.
 */
#include "parts.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/template.h"

#include <string.h>

const struct value *schema_reference(struct arena *arena, const struct content *content)
{
    return value_string(arena, arena_printf(arena, "%s#%s", content->node.file, content->pointer));
}

static void write_request(struct draft *draft, const struct operation *operation)
{
    const struct body *body = &operation->body;
    struct yaml_writer *writer = &draft->writer;
    const char *misfit = body_misfit(body);

    if (operation->setup->count > 0) {
        yaml_writer_comment(writer,
                            "Each intent first makes what the request needs. Nothing cleans that up.");
        yaml_writer_entry(writer, "setup", operation->setup);
    }
    if (body->example)
        yaml_writer_comment(
            writer, "The body is the document's example%s%s. Put in values that your test system knows.",
            *body->example ? " " : "", body->example);
    else if (body->value)
        yaml_writer_comment(
            writer, body->content.schema
                        ? "The body is made from its schema. Put in values that your test system knows."
                        : "The document does not describe the body. Fill it in.");
    if (operation->lacks_amount)
        yaml_writer_comment(writer, "Careful: this moves money, names no amount, and is sent many times. It "
                                    "may take the whole balance.");
    if (misfit)
        yaml_writer_comment(writer, "Fix it, since it does not fit its schema: %s", misfit);
    write_request_entry(writer, operation->request);
}

static void write_success(struct draft *draft, const struct endpoint *endpoint)
{
    struct value *statuses = value_list(draft->arena);

    FOR_MEMBERS (response, value_get(endpoint->node.value, "responses"))
        if (*response->key->text == '2' && response->key->count == 3 &&
            strspn(response->key->text, "0123456789") == 3)
            value_append(draft->arena, statuses, value_number(draft->arena, response->key->text));
    if (statuses->count > 0 && !endpoint_has_status(endpoint, "2XX"))
        yaml_writer_entry(&draft->writer, "success", statuses->count == 1 ? statuses->items[0] : statuses);
}

static bool responds_with_location(struct openapi *api, const struct endpoint *endpoint)
{
    struct nodes successes = endpoint_responses(api, endpoint, "2");

    for (size_t i = 0; i < successes.count; i++)
        if (value_get_caseless(value_get(successes.items[i].value, "headers"), "Location"))
            return true;
    return false;
}

/* Returns whether ${id} can go into a path. */
static bool write_id(struct draft *draft, const struct operation *operation)
{
    struct arena *arena = draft->arena;

    if (operation->id.path) {
        yaml_writer_entry(&draft->writer, "id", value_string(arena, operation->id.path));
        return true;
    }
    if (responds_with_location(&draft->api, operation->endpoint)) {
        yaml_writer_entry(&draft->writer, "id", value_pair(arena, "header", value_string(arena, "Location")));
        return false;
    }
    if (facets_keyword(&operation->response.facets, "properties")) {
        yaml_writer_stub(
            &draft->writer,
            "The response seems to have no id. Say what tells two resources apart, or write a probe.", "id",
            value_string(arena, "$.id"));
        return false;
    }
    yaml_writer_comment(&draft->writer, "A guess: the document does not describe the response.");
    yaml_writer_entry(&draft->writer, "id", value_string(arena, "$.id"));
    return true;
}

/* An id that the body fixes may be that of something which was there before the run. */
static bool has_fixed_id(const struct operation *operation)
{
    const char *id = operation->id.path ? operation->id.path : "$.id";
    const struct value *given = body_member(&operation->body, strrchr(id, '.') ? strrchr(id, '.') + 1 : id);

    return given && !given->is_template;
}

/* Returns whether it is more than a stub. */
static bool write_about(struct draft *draft, const struct operation *operation, const char *key,
                        const struct endpoint *endpoint, bool has_id)
{
    bool is_whole;
    const struct value *request = endpoint ? request_about(draft, operation, endpoint, &is_whole) : NULL;
    const char *doubt = NULL;

    if (!request)
        return false;
    if (!has_id && template_mentions(request, "id"))
        doubt = "This needs an id that can go into a path.";
    else if (!is_whole)
        doubt = "This needs a value that the document does not give; capture can take one from the response.";
    else if (endpoint == operation->remover && template_mentions(request, "id") && has_fixed_id(operation))
        doubt = "The body fixes the id, so this could remove what the run did not make. Change that first.";
    if (doubt)
        yaml_writer_stub(&draft->writer, doubt, key, request);
    else
        yaml_writer_entry(&draft->writer, key, request);
    return !doubt;
}

static const char *fault_text(struct arena *arena, const struct error *fault)
{
    if (!fault->place.source)
        return fault->cause;
    return arena_printf(arena, "%s:%u: %s", fault->place.source->path, fault->place.line, fault->cause);
}

static void write_request_schema(struct draft *draft, const struct body *body)
{
    if (body->content.fault)
        yaml_writer_comment(&draft->writer, "The request's schema does not load: %s",
                            fault_text(draft->arena, body->content.fault));
    if (!body->content.pointer || body->content.is_multipart)
        return;
    const struct value *reference = schema_reference(draft->arena, &body->content);

    if (body_misfit(body))
        yaml_writer_stub(&draft->writer, "For when the body fits.", "request_schema", reference);
    else
        yaml_writer_entry(&draft->writer, "request_schema", reference);
}

/* The schemas of the successes that response_schema is held against. */
struct responses {
    struct content *items;
    size_t count;
    const char *doubt;
};

static bool requires_write_only(struct arena *arena, const struct schema *schema)
{
    struct facets facets = facets_of_schema(arena, schema);

    FOR_ITEMS (name, facets_names(&facets, "required")) {
        struct facets member = facets_of_member(&facets, value_bytes(name));

        if (value_is_true(facets_keyword(&member, "writeOnly")))
            return true;
    }
    return false;
}

static void add_responses(struct responses *responses, struct draft *draft, const struct endpoint *endpoint)
{
    struct nodes successes = endpoint_responses(&draft->api, endpoint, "2");

    for (size_t i = 0; i < successes.count; i++) {
        struct content content = content_of(&draft->api, successes.items[i]);
        bool is_new = content.pointer;

        if (content.fault)
            yaml_writer_comment(&draft->writer, "The schema of a response does not load: %s",
                                fault_text(draft->arena, content.fault));
        if (!content.pointer)
            responses->doubt =
                "Each success of request and read must fit this, and the document describes only some.";
        else if (requires_write_only(draft->arena, content.schema))
            responses->doubt = "This requires a writeOnly field, so no response fits it as it stands.";
        else if (draft->api.is_swagger)
            responses->doubt = "Swagger 2.0 cannot say that a field may be null. Use this if none ever is.";
        for (size_t known = 0; is_new && known < responses->count; known++)
            is_new = !value_equal(schema_keywords(responses->items[known].schema),
                                  schema_keywords(content.schema));
        if (is_new)
            ARENA_PUSH(draft->arena, responses->items, responses->count, content);
    }
}

static const struct value *any_of(struct arena *arena, const struct responses *responses)
{
    struct value *branches = value_list(arena);

    for (size_t i = 0; i < responses->count; i++) {
        struct buffer uri = buffer_new(arena);

        for (const char *at = responses->items[i].node.file; *at; at++)
            if (*at == '/')
                buffer_add_char(&uri, '/');
            else
                percent_encode(&uri, (struct bytes){at, 1});
        buffer_printf(&uri, "#%s", responses->items[i].pointer);
        /* A schema has no templates, so its ${ needs no escape. */
        value_append(arena, branches, value_pair(arena, "$ref", template_of(arena, "%s", uri.data)));
    }
    return value_pair(arena, "anyOf", branches);
}

static void write_response_schema(struct draft *draft, const struct operation *operation, bool is_read)
{
    struct responses responses = {0};

    add_responses(&responses, draft, operation->endpoint);
    if (is_read)
        add_responses(&responses, draft, operation->reader);
    if (responses.count == 0)
        return;
    const struct value *schema = responses.count == 1 ? schema_reference(draft->arena, responses.items)
                                                      : any_of(draft->arena, &responses);

    if (responses.doubt)
        yaml_writer_stub(&draft->writer, responses.doubt, "response_schema", schema);
    else
        yaml_writer_entry(&draft->writer, "response_schema", schema);
}

static void write_idempotency(struct draft *draft, const struct operation *operation, bool has_own_key)
{
    if (operation->key.location) {
        yaml_writer_entry(&draft->writer, "idempotency", has_own_key ? key_section(draft, operation) : NULL);
        /* A refund, say, may not exceed the payment that its setup made. */
        yaml_writer_entry(&draft->writer, "vary",
                          body_variation(&operation->body, operation->setup->count > 0));
        return;
    }
    yaml_writer_comment(&draft->writer, "The document names no key. If it takes one, write {key: {header: "
                                        "Idempotency-Key}} in place of false.");
    yaml_writer_entry(&draft->writer, "idempotency", &value_false);
}

void write_operation(struct draft *draft, const struct operation *operation, bool has_own_key)
{
    const struct endpoint *endpoint = operation->endpoint;
    const char *summary = node_text(endpoint->node, "summary");

    yaml_writer_comment(&draft->writer, "%s %s%s%s", endpoint->method, endpoint->path, *summary ? ": " : "",
                        summary);
    yaml_writer_open(&draft->writer, endpoint->name);
    write_request(draft, operation);
    write_success(draft, endpoint);

    bool has_id = write_id(draft, operation);

    write_idempotency(draft, operation, has_own_key);

    bool is_read = write_about(draft, operation, "read", operation->reader, has_id);

    write_about(draft, operation, "cleanup", operation->remover, has_id);
    write_request_schema(draft, &operation->body);
    write_response_schema(draft, operation, is_read);
    write_effects(draft, operation);
    write_lifecycle_stub(draft, operation);
    yaml_writer_close(&draft->writer);
    openapi_take_fault(&draft->api);
}
