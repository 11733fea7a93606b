/* Writes the draft of a curl command. What was not seen to hold is a stub. */
#include "curl_parts.h"

static void write_or_stub(struct yaml_writer *writer, const char *key, const struct value *seen,
                          const char *hint, const struct value *guess)
{
    if (seen)
        yaml_writer_entry(writer, key, seen);
    else
        yaml_writer_stub(writer, hint, key, guess);
}

static void write_target(const struct curl_draft *curl, const struct observed *observed)
{
    struct arena *arena = curl->draft->arena;
    struct yaml_writer *writer = &curl->draft->writer;

    yaml_writer_entry(writer, "kontrak", value_integer(arena, 1));
    yaml_writer_entry(writer, "base_url", curl->base_url);
    if (curl->vars)
        yaml_writer_comment(writer, "A variable is escaped in a path, unless the path starts with it.");
    yaml_writer_entry(writer, "vars", curl->vars);
    yaml_writer_entry(writer, "preset", curl->preset);
    yaml_writer_entry(writer, "tls", curl->tls);
    write_signing_note(writer, curl->auth);
    if (value_get_caseless(value_get(curl->auth, "header"), "Cookie"))
        yaml_writer_comment(
            writer, "A session runs out. With auth.login in place of this, kontrak logs in by itself.");
    yaml_writer_entry(writer, "auth", curl->auth);
    yaml_writer_entry(writer, "headers", curl->headers);
    write_identities_stub(writer);
    yaml_writer_gap(writer);
    if (observed->request_id)
        yaml_writer_entry(writer, "request_id", observed->request_id);
    else
        write_request_id_stub(writer);
    yaml_writer_entry(writer, "trace_id", observed->trace_id);
    write_or_stub(writer, "errors", observed->errors, "Say where every error has its code and message.",
                  tree_of(arena, "{code: $.error.code, message: $.error.message}"));
    yaml_writer_gap(writer);
    if (!curl->idempotency)
        yaml_writer_comment(writer, "The command sends no key. If the API takes one, write {key: {header: "
                                    "Idempotency-Key}} in place of false.");
    yaml_writer_entry(writer, "idempotency", curl->idempotency ? curl->idempotency : &value_false);
}

static void write_probe(struct yaml_writer *writer, const struct observed *observed)
{
    if (observed->is_proven) {
        yaml_writer_comment(writer, "%s", observed->effects_note);
        yaml_writer_entry(writer, "effects", observed->effects);
        return;
    }
    yaml_writer_comment(
        writer,
        "A probe counts how often ${ref} took effect. Without one, no check can show that it was only once.");
    if (observed->effects)
        yaml_writer_stub(writer, observed->effects_note, "effects", observed->effects);
    else
        write_effects_stub(writer, observed->effects_note);
}

static void write_curl_operation(const struct curl_draft *curl, const struct observed *observed)
{
    struct arena *arena = curl->draft->arena;
    struct yaml_writer *writer = &curl->draft->writer;
    const struct value *read = observed->read ? observed->read : curl->read;
    struct value *cleanup = value_pair(arena, "method", value_string(arena, "DELETE"));

    FOR_MEMBERS (member, read)
        value_add(arena, cleanup, member->key, member->value);
    write_request_entry(writer, curl->request);
    yaml_writer_entry(writer, "success", observed->success);
    write_or_stub(writer, "id", observed->id, "Where the response has the new resource's id.",
                  value_string(arena, "$.id"));
    yaml_writer_entry(writer, "vary", curl->vary);
    write_probe(writer, observed);
    write_or_stub(writer, "read", observed->read, "Fetches what the request made.", read);
    yaml_writer_stub(writer, "Removes it when the run ends.", "cleanup", cleanup);
}

const char *curl_draft_write(const struct curl_draft *curl, const struct observed *observed)
{
    static const struct observed nothing = {.effects_note = "With --try, init looks for one."};
    struct draft *draft = curl->draft;
    struct yaml_writer head = draft_head(draft->arena);

    if (!observed)
        observed = &nothing;
    write_target(curl, observed);
    yaml_writer_gap(&draft->writer);
    yaml_writer_open(&draft->writer, "operations");
    yaml_writer_open(&draft->writer, arena_printf(draft->arena, "create_%s", curl->noun));
    write_curl_operation(curl, observed);
    yaml_writer_close(&draft->writer);
    yaml_writer_close(&draft->writer);
    yaml_writer_gap(&draft->writer);
    write_secrets(draft);
    yaml_writer_comment(&head, "Drafted from a curl command, without its address and credentials.");
    write_environment(&head, draft);
    return draft_text(draft, &head);
}
