/* Turns a curl command into a request that is safe to keep and to repeat. */
#include "curl_parts.h"

#include "kontrak/base/character.h"
#include "kontrak/base/encoding.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/data/template.h"

#include <string.h>

struct making {
    struct curl_draft *curl;
    struct curl_command command;
    struct endpoint endpoint;
    struct body query, body;
    const char *path; /* template text */
};

/* How many scalars it has, or more than the limit if one is not UTF-8, as a contract must be. */
static size_t count_fields(const struct value *tree)
{
    struct bytes text = value_bytes(tree);
    size_t count = 1;

    for (size_t at = 0; at < text.length; at += character_at(text, at).length)
        if (!character_at(text, at).is_valid)
            return MAX_CURL_FIELDS + 1;
    FOR_ITEMS (item, tree)
        count += count_fields(item);
    FOR_MEMBERS (member, tree)
        count += count_fields(member->key) - 1 + count_fields(member->value);
    return count;
}

static int check_command(const struct curl_command *command, struct error *err)
{
    size_t count = count_fields(command->body) + count_fields(command->query) +
                   count_fields(command->headers) + count_fields(command->tls) +
                   count_fields(command->files) + count_fields(value_string(command->arena, command->path));

    for (const char *at = command->path; (at = strchr(at, '/')); at++)
        count++;
    if (count > MAX_CURL_FIELDS)
        return shell_error(err, command->place,
                           "this request has too many fields for a contract, or text that is not UTF-8");
    FOR_MEMBERS (header, command->headers)
        if (header->value->count > 0 && !text_is_one_line(value_bytes(header->value)))
            return shell_error(err, command->place,
                               "a header of this command has a line break or a control character");
    if (command->sigv4 && strncasecmp(command->sigv4, "aws:amz", strlen("aws:amz")) != 0)
        return shell_error(err, command->place, "a contract signs only as --aws-sigv4 aws:amz does");
    return 0;
}

static void note_own_variables(struct draft *draft, const struct value *tree)
{
    const char *text = value_text(tree);

    for (const char *end; text && (text = strstr(text, MARK_OPEN)) && (end = strstr(text, MARK_CLOSE));
         text = end) {
        const char *name = mark_name(
            draft->arena, arena_copy(draft->arena, text, (size_t)(end - text) + strlen(MARK_CLOSE)));

        if (name && draft->environment->count < MAX_CURL_FIELDS)
            draft_env(draft, name, "as in your command");
    }
    FOR_ITEMS (item, tree)
        note_own_variables(draft, item);
    FOR_MEMBERS (member, tree) {
        note_own_variables(draft, member->key);
        note_own_variables(draft, member->value);
    }
}

static void read_variables(struct making *making)
{
    const struct curl_command *command = &making->command;
    struct curl_draft *curl = making->curl;
    const char *texts[] = {command->origin, command->path, command->user ? command->user : "",
                           command->sigv4 ? command->sigv4 : ""};
    const struct value *trees[] = {command->headers, command->query, command->body, command->files,
                                   command->tls};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        note_own_variables(curl->draft, value_string(command->arena, texts[i]));
    for (size_t i = 0; i < COUNT_OF(trees); i++)
        note_own_variables(curl->draft, trees[i]);
    curl->base_url =
        value_string(command->arena, curl_variable(curl, "API_URL", MEANING_OF_API_URL, command->origin));
}

static bool has_repeats(const struct value *pairs)
{
    FOR_MEMBERS (pair, pairs)
        if (value_get_bytes(pairs, value_bytes(pair->key)) != pair->value)
            return true;
    return false;
}

/* The key may be a member of the query or of the body. It is found first, since its name may look like a
 * credential's. */
static const struct value *with_key(struct curl_draft *curl, const struct value *fields, bool is_query)
{
    struct arena *arena = curl->draft->arena;

    FOR_MEMBERS (field, fields) {
        if (curl->idempotency || !value_is_scalar(field->value) || !text_is_header_name(field->key->text) ||
            !key_is_name(arena, field->key->text, NULL))
            continue;
        struct value *changed = value_clone(arena, fields);

        if (is_query) {
            curl_set_key(curl, value_pair(arena, "query", field->key), field->value->text);
            value_remove(changed, field->key->text);
        } else {
            curl_set_key(curl, value_string(arena, jsonpath_member(arena, "$", value_bytes(field->key))), "");
            value_set(arena, changed, field->key->text, template_of(arena, "${key}"));
        }
        return changed;
    }
    return fields;
}

/* The segment with a variable in the place of its credential; NULL if it has none. */
static const char *without_credential(struct curl_draft *curl, const struct segment *segment)
{
    struct arena *arena = curl->draft->arena;
    const char *secret = segment_secret(arena, segment);

    if (!secret && curl_holds_known(curl, bytes_of(segment->text)))
        secret = segment->text;
    if (!secret)
        return NULL;
    const char *kept = arena_copy(arena, segment->text, (size_t)(secret - segment->text));
    const char *meaning = arena_printf(arena, "the part of the path that looks like a credential%s%s",
                                       *kept ? ", after " : "", kept);

    return arena_printf(arena, "%s%s", kept, curl_secret(curl, "API_PATH", meaning, secret));
}

static const struct value *path_template(struct arena *arena, const char *text)
{
    return marks_to_templates(arena, template_of(arena, "%s", text));
}

/* Whether escaping would change the segment's credential, as it does the colon of a bot's token. */
static bool must_stay_unescaped(struct arena *arena, const struct segment *segment)
{
    const char *secret = segment_secret(arena, segment);

    if (secret && mark_name(arena, secret))
        return true;
    return strpbrk(segment->text, "!$&'()*+,;=:@") != NULL;
}

/* What starts a path is sent as it is, so all of it so far moves into a variable. */
static void move_to_variable(struct curl_draft *curl, struct buffer *path, struct buffer *moved)
{
    struct arena *arena = path->arena;

    buffer_add_string(moved, path->data);
    curl->vars = value_pair(arena, "path_start", path_template(arena, moved->data));
    *path = buffer_new(arena);
}

/* A PUT gets a name of its own, and so leaves alone what the command wrote to. */
static void read_path(struct making *making)
{
    struct arena *arena = making->command.arena;
    struct endpoint *endpoint = &making->endpoint;
    struct buffer path = buffer_new(arena), shape = buffer_new(arena), moved = buffer_new(arena);
    char *rest = arena_strdup(arena, making->command.path + 1);
    bool is_put = strcmp(making->command.method, "PUT") == 0, has_escapes = false;
    struct segment segment = {
        .origin = making->command.origin, .text = "", .has_other_credential = making->curl->auth != NULL};

    for (const char *written; (written = strsep(&rest, "/"));) {
        const char *text;

        segment.above = shape.data;
        segment.previous = segment.text;
        segment.text = uri_decode(arena, written, strlen(written));
        segment.is_last = *written && (!rest || !*rest);
        if (is_put && segment.is_last && shape.length > 0) {
            text = text_is_uuid(written) ? "${uuid()}" : "${ref}";
            endpoint->takes_name = true;
        } else {
            text = without_credential(making->curl, &segment);
        }
        bool is_parameter = text || strstr(written, MARK_OPEN) || text_is_uuid(written);

        buffer_printf(&path, "/%s", text ? text : path_fill(arena, written, NULL));
        buffer_printf(&shape, "/%s", is_parameter ? "{}" : written);
        /* A variable holds its text decoded, so one that was written with escapes needs them back. */
        has_escapes |= text && strchr(written, '%');
        if (text && !endpoint->takes_name && !has_escapes && must_stay_unescaped(arena, &segment))
            move_to_variable(making->curl, &path, &moved);
    }
    making->path = arena_printf(arena, "%s%s", moved.length > 0 ? "${path_start}" : "", path.data);
    endpoint->method = making->command.method;
    endpoint->path = shape.data;
    endpoint->shape = path_shape(arena, buffer_bytes(&shape));
    endpoint->noun = path_noun(arena, endpoint->shape);
}

/* A mapping cannot hold a name twice, so each field is made safe alone. */
static const struct value *without_addresses(struct making *making, const struct value *fields, bool is_flat)
{
    struct body body = body_new(making->command.arena, making->endpoint.noun);
    struct value *safe = value_map(body.arena);

    if (!is_flat || !fields) {
        body.value = fields;
        test_mode_set(&body);
        addresses_replace_in_body(making->curl->draft, &making->endpoint, &body);
        return body.value;
    }
    FOR_MEMBERS (field, fields) {
        struct value *one = value_map(body.arena);

        value_add(body.arena, one, field->key, field->value);
        FOR_MEMBERS (changed, without_addresses(making, one, false))
            value_add(body.arena, safe, changed->key, changed->value);
    }
    return safe;
}

static const struct value *made_safe(struct making *making, const struct value *fields, const char *where,
                                     bool is_flat)
{
    return curl_hide_known(making->curl, without_addresses(making, fields, is_flat), where);
}

static void place_ref(struct making *making, struct body *body)
{
    struct value *names = value_clone(body->arena, making->curl->ref_names);

    body->value = marks_to_templates(body->arena, body->value);
    body_find_spots(body);
    for (size_t i = 0; i < body->spot_count; i++)
        body->spots[i].is_id = body->spots[i].is_own && strcmp(body->spots[i].folded, "id") == 0;
    if (names->count > 0)
        return;
    body_place_ref(body);
    for (size_t i = 0; i < body->spot_count; i++) {
        const struct value *now = spot_now(body, &body->spots[i]);

        if (value_is_scalar(now) && template_mentions(now, "ref"))
            value_append(body->arena, names, value_string(body->arena, body->spots[i].name));
    }
    making->curl->ref_names = names;
}

static void add_encoded(struct buffer *out, const struct value *scalar)
{
    struct template_parts parts = {0};
    struct error unused;

    if (!scalar->is_template || template_split(&parts, out->arena, scalar, &unused) < 0)
        percent_encode(out, value_bytes(scalar));
    for (size_t i = 0; i < parts.count; i++) {
        if (parts.items[i].name)
            buffer_printf(out, parts.items[i].is_call ? "${%s()}" : "${%s}", parts.items[i].name);
        else
            percent_encode(out, parts.items[i].literal);
    }
}

/* For fields that repeat a name. */
static const char *encoded(struct arena *arena, const struct value *pairs)
{
    struct buffer text = buffer_new(arena);

    FOR_MEMBERS (pair, pairs) {
        buffer_add_string(&text, text.length > 0 ? "&" : "");
        add_encoded(&text, pair->key);
        buffer_add_char(&text, '=');
        add_encoded(&text, pair->value);
    }
    return text.data;
}

/* The files come last, which is where some servers insist on them. */
static const struct value *with_files(const struct making *making, const struct value *texts)
{
    struct arena *arena = making->command.arena;
    struct value *parts = value_clone(arena, texts);

    FOR_MEMBERS (given, marks_to_templates(arena, making->command.files)) {
        const struct value *file = value_get(given->value, "file");

        if (!file)
            file = draft_file(making->curl->draft, given->key->text);
        struct value *part = value_pair(arena, "file", file);

        value_set(arena, part, "type", value_get(given->value, "type"));
        value_add(arena, parts, given->key, part);
    }
    return parts;
}

static void make_request(struct making *making, const struct value *own_headers)
{
    struct arena *arena = making->command.arena;
    struct curl_draft *curl = making->curl;
    const struct value *query = making->query.value, *body = making->body.value;
    struct value *request = value_map(arena);

    if (!body || strcmp(making->command.method, "POST") != 0)
        value_set(arena, request, "method", value_string(arena, making->command.method));
    if (has_repeats(query)) {
        value_set(arena, request, "path",
                  path_template(arena, arena_printf(arena, "%s?%s", making->path, encoded(arena, query))));
    } else {
        value_set(arena, request, "path", path_template(arena, making->path));
        if (query->count > 0)
            value_set(arena, request, "query", query);
    }
    if (own_headers->count > 0)
        value_set(arena, request, "headers", marks_to_templates(arena, own_headers));
    if (body && strcmp(making->command.body_key, "form") == 0 && has_repeats(body)) {
        request_add(arena, request, "headers", "Content-Type",
                    value_string(arena, "application/x-www-form-urlencoded"));
        value_set(arena, request, "body", template_of(arena, "%s", encoded(arena, body)));
    } else if (body) {
        value_set(arena, request, making->command.body_key,
                  making->command.files->count > 0 ? with_files(making, body) : body);
        curl->vary = curl->idempotency ? body_variation(&making->body, false) : NULL;
    }
    curl->request = request;
}

/* A later request keeps only what is not about the new resource, such as a credential or a version. */
static bool is_for_every_request(struct arena *arena, const struct member *field)
{
    const char *name = field->key->text;

    return strstr(name, "${env.") || strstr(field->value->text, "${env.") ||
           words_meet(arena, "version v", name) || test_mode_is_name(arena, name);
}

static const struct value *request_to(const struct making *making, const char *path)
{
    struct arena *arena = making->command.arena;
    struct value *request = value_pair(arena, "path", path_template(arena, *path ? path : "/"));
    struct value *query = value_map(arena);

    FOR_MEMBERS (field, making->query.value)
        if (is_for_every_request(arena, field) && !value_get(query, field->key->text))
            value_add(arena, query, field->key, field->value);
    if (query->count > 0)
        value_set(arena, request, "query", query);
    return request;
}

static void make_reads(const struct making *making)
{
    struct arena *arena = making->command.arena;
    const char *path = making->path, *ending = "";
    size_t length = strlen(path);

    if (text_ends_with(path, "/") || text_ends_with(path, ".json"))
        ending = path[length - 1] == '/' ? "/" : ".json";
    const char *stem = arena_copy(arena, path, length - strlen(ending)), *last = strrchr(stem, '/');

    stem = last && making->endpoint.takes_name ? arena_copy(arena, stem, (size_t)(last - stem))
                                               : path_collection(arena, stem);
    making->curl->collection = request_to(making, arena_printf(arena, "%s%s", stem, ending));
    if (!strstr(path, "${ref}"))
        path = arena_printf(arena, "%s/${id}%s", stem, ending);
    making->curl->read = request_to(making, path);
}

/* Some clients repeat the URL's host in the header. Another one picks a site behind that address. */
static bool names_another_host(const struct curl_command *command)
{
    const char *host = curl_header(command, "Host"), *slash = strrchr(command->origin, '/');

    if (!host || curl_signing(command) == SIGNING_AWS)
        return false;
    return !slash || strcasecmp(slash + 1, host) != 0;
}

static void make_settings(struct making *making)
{
    struct arena *arena = making->command.arena;
    struct curl_draft *curl = making->curl;
    const struct curl_command *command = &making->command;
    struct value *headers = value_clone(arena, made_safe(making, curl->headers, "header", false));

    /* A server that takes a session from a cookie may insist on it. */
    if (curl_header(command, "Cookie") && curl_header(command, "Origin") &&
        !curl_header(command, "Authorization"))
        value_set(
            arena, headers, "Origin",
            value_string(arena, curl_variable(curl, "API_ORIGIN", "the origin of the page that calls the API",
                                              curl_header(command, "Origin"))));
    if (names_another_host(command))
        value_set(arena, headers, "Host",
                  value_string(arena, curl_variable(curl, "API_HOST", "the header Host",
                                                    curl_header(command, "Host"))));
    curl->headers = headers->count > 0 ? marks_to_templates(arena, headers) : NULL;
    curl->tls = command->tls->count > 0 ? marks_to_templates(arena, command->tls) : NULL;
    curl->base_url = marks_to_templates(arena, curl->base_url);
    curl->auth = marks_to_templates(arena, curl->auth);
    curl->settings = value_clone(arena, marks_to_templates(arena, curl->settings));
    curl->hidden = curl->draft->secrets;
    curl->noun = making->endpoint.noun;
}

int curl_draft_read(struct curl_draft *out, struct arena *arena, const char *path, struct error *err)
{
    struct making making = {.curl = out};
    struct curl_command *command = &making.command;

    *out = (struct curl_draft){.draft = draft_new(arena),
                               .settings = value_map(arena),
                               .secrets = secrets_new(arena),
                               .ref_names = value_list(arena)};
    if (curl_command_read(command, arena, path, err) < 0 || check_command(command, err) < 0)
        return -1;
    read_variables(&making);

    bool is_form = command->body_key && strcmp(command->body_key, "form") == 0;
    const struct value *own_headers = curl_read_headers(out, command);
    const struct value *query = curl_hide_named(out, with_key(out, command->query, true), "query");
    const struct value *body =
        is_form && has_repeats(command->body) ? command->body : with_key(out, command->body, false);

    body = curl_hide_named(out, body, "body");
    read_path(&making);
    making.query = body_new(arena, making.endpoint.noun);
    making.query.value = made_safe(&making, query, "query", true);
    making.body = body_new(arena, making.endpoint.noun);
    making.body.value = made_safe(&making, body, "body", is_form);
    if (endpoint_pays_out(arena, &making.endpoint) && !amounts_make_small(&making.body) &&
        !amounts_make_small(&making.query))
        return shell_error(err, command->place,
                           "this moves money and names no amount, so an audit might take the whole "
                           "balance; put a small amount in the command");
    place_ref(&making, &making.body);
    place_ref(&making, &making.query);
    make_request(&making, made_safe(&making, own_headers, "header", false));
    make_reads(&making);
    make_settings(&making);
    return 0;
}
