/* Where the responses have the resource's id, their own ids, and the parts of an error. */
#include "parts.h"

#include "kontrak/base/random.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/data/template.h"
#include "kontrak/draft/names.h"
#include "kontrak/model/response.h"

#include <string.h>

enum { MAX_ID_TRIES = 4, MAX_ERRORS = 3 };

static struct found step_into(struct arena *arena, struct found from, const char *name)
{
    if (strcmp(name, "0") == 0 && value_item(from.value, 0))
        return (struct found){arena_printf(arena, "%s[0]", from.path), from.value->items[0]};
    FOR_MEMBERS (member, from.value)
        if (strcmp(words_folded(arena, member->key->text), name) == 0)
            return (struct found){jsonpath_member(arena, from.path, value_bytes(member->key)), member->value};
    return (struct found){0};
}

struct found find_scalar(struct arena *arena, const struct value *body, const char *places)
{
    char *rest = arena_strdup(arena, places);

    for (char *place; (place = strsep(&rest, " "));) {
        struct found found = {"$", body};

        for (const char *name; found.path && (name = strsep(&place, "."));)
            found = step_into(arena, found, name);
        if (found.path && value_is_scalar(found.value) && found.value->type != VALUE_NULL &&
            found.value->count > 0 && !strstr(found.path, "${"))
            return found;
    }
    return (struct found){0};
}

const struct value *header_location(struct arena *arena, const char *name)
{
    return value_pair(arena, "header", value_string(arena, name));
}

/* Whether the two requests with refs of their own each got a value there, and not the same. */
static bool tells_apart(const struct trial *trial, const struct value *location)
{
    const struct value *first = response_read(trial->writes[WRITE_FIRST].exchange, location),
                       *other = response_read(trial->writes[WRITE_OTHER].exchange, location);

    return first && other && !value_equal(first, other);
}

static const struct value *id_candidates(const struct trial *trial)
{
    struct arena *arena = trial->arena;
    const char *noun = words_folded(arena, trial->curl->noun);
    const char *const wrappers[] = {"", "data.", "result.", arena_printf(arena, "%s.", noun),
                                    arena_printf(arena, "data.%s.", noun)};
    const char *const names[] = {
        "id", arena_printf(arena, "%sid", noun), "uuid", "sid", "pspreference", "uid", "slug", "key", "name"};
    const struct value *body = exchange_json(trial->writes[WRITE_FIRST].exchange);
    struct value *candidates = value_list(arena);

    for (size_t n = 0; n < COUNT_OF(names); n++) {
        for (size_t w = 0; w < COUNT_OF(wrappers) && candidates->count < MAX_ID_TRIES; w++) {
            struct found found = find_scalar(arena, body, arena_printf(arena, "%s%s", wrappers[w], names[n]));

            if (found.path && tells_apart(trial, value_string(arena, found.path)))
                value_append(arena, candidates, value_string(arena, found.path));
        }
    }
    return candidates;
}

/* A page that comes for any path, or the whole list, is not the resource. */
static bool reads_back(struct trial *trial, const struct value *location)
{
    const struct write *first = &trial->writes[WRITE_FIRST];
    const struct value *id = location ? response_read(first->exchange, location) : NULL;
    struct exchange *read =
        trial_send(trial, &(struct outgoing){.request = trial->curl->read, .ref = first->ref, .id = id});

    if (!is_success(read) || bytes_contain(read->response.body, bytes_of(trial->writes[WRITE_OTHER].ref)))
        return false;
    if (!id)
        return true;
    const struct value *again = response_read(read, location);

    return again ? value_equal(id, again)
                 : exchange_json(read) && bytes_contain(read->response.body, bytes_of(first->ref));
}

void observe_resource(struct observed *observed, struct trial *trial)
{
    const struct value *candidates = id_candidates(trial),
                       *header = header_location(trial->arena, "Location");

    FOR_ITEMS (location, candidates) {
        if (!observed->read && reads_back(trial, location)) {
            observed->id = location;
            observed->read = trial->curl->read;
        }
    }
    if (!observed->id)
        observed->id = value_item(candidates, 0);
    if (!observed->read && !template_mentions(trial->curl->read, "id") && reads_back(trial, NULL))
        observed->read = trial->curl->read;
    if (!observed->id && tells_apart(trial, header))
        observed->id = header;
    for (size_t i = 0; observed->id && i < WRITE_COUNT; i++)
        if (is_success(trial->writes[i].exchange))
            trial->writes[i].id = response_read(trial->writes[i].exchange, observed->id);
}

/* An id that the request brought comes back the same in each duplicate, so it names no one response. */
static const struct value *id_header(const struct trial *trial, const char *names)
{
    const struct exchange *first = trial->writes[WRITE_FIRST].exchange;

    for (size_t i = 0; i < first->response.header_count; i++) {
        const char *name = first->response.headers[i].name;

        if (words_have(names, words_folded(trial->arena, name)) && text_is_header_name(name) &&
            !message_header(trial->arena, &first->request, name) &&
            tells_apart(trial, header_location(trial->arena, name)))
            return header_location(trial->arena, name);
    }
    return NULL;
}

void observe_ids(struct observed *observed, const struct trial *trial)
{
    struct found in_body =
        find_scalar(trial->arena, exchange_json(trial->writes[WRITE_FIRST].exchange), "meta.requestid");

    observed->request_id = id_header(trial, NAMES_OF_REQUEST_IDS);
    if (!observed->request_id && in_body.path && tells_apart(trial, value_string(trial->arena, in_body.path)))
        observed->request_id = value_string(trial->arena, in_body.path);
    observed->trace_id = id_header(trial, NAMES_OF_TRACE_IDS);
}

/* An id of the same form that is all but sure to name nothing. */
static const struct value *unknown_id(struct arena *arena, const struct value *known)
{
    if (text_is_uuid(value_text(known)))
        return value_string(arena, random_uuid(arena));
    if (value_is(known, VALUE_NUMBER))
        return value_integer(arena, 2000000011);
    return value_string(arena, random_alphanumeric(arena, 20));
}

/* Only a code may be in one place in some errors and in another in others. */
static const struct value *locate(struct arena *arena, const struct error_part *part,
                                  const struct value *bodies)
{
    struct value *paths = value_list(arena);

    FOR_ITEMS (body, bodies) {
        struct found found = find_scalar(arena, body, part->places);

        if (!found.path)
            return NULL;
        if (!value_has_text(paths, value_string(arena, found.path)))
            value_append(arena, paths, value_string(arena, found.path));
    }
    if (paths->count > 1)
        return strcmp(part->key, "code") == 0 ? paths : NULL;
    return value_item(paths, 0);
}

/* The statuses are left to the defaults: to copy them would make a wrong one the rule. */
void observe_errors(struct observed *observed, struct trial *trial)
{
    struct arena *arena = trial->arena;
    const struct curl_draft *curl = trial->curl;
    struct exchange *refusals[MAX_ERRORS] = {trial->writes[WRITE_BROKEN].exchange};
    struct value *bodies = value_list(arena), *errors = value_map(arena);

    if (observed->read)
        refusals[1] =
            trial_send(trial, &(struct outgoing){.request = observed->read,
                                                 .ref = random_alphanumeric(arena, 20),
                                                 .id = unknown_id(arena, trial->writes[WRITE_FIRST].id)});
    if (curl->auth)
        refusals[2] =
            trial_send(trial, &(struct outgoing){.request = curl->collection, .is_anonymous = true});
    for (size_t i = 0; i < MAX_ERRORS; i++)
        if (refusals[i] && refusals[i]->status / 100 == 4 && exchange_json(refusals[i]))
            value_append(arena, bodies, exchange_json(refusals[i]));
    for (size_t i = 0; i < ERROR_PART_COUNT; i++) {
        const struct value *location = locate(arena, &error_parts[i], bodies);

        if (location)
            value_set(arena, errors, error_parts[i].key, location);
    }
    observed->errors = errors->count > 0 ? errors : NULL;
}
