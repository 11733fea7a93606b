/* An operation's probe: the list that best shows its ${ref}, with a filter or a way through its pages. */
#include "parts.h"

#include "kontrak/data/template.h"
#include "kontrak/draft/names.h"
#include "sample.h"

#include <string.h>

enum { USUAL_PAGE = 100, LARGEST_PAGE = 1000 };

/* How far a probe sees, the worst first. */
enum reach { REACH_NONE, REACH_STUB, REACH_PAGE, REACH_SEARCH, REACH_ALL, REACH_FILTER };

struct probe {
    struct value *request;
    enum reach reach;
};

static void give(struct value *request, const struct input *input, const struct value *value)
{
    struct arena *arena = input->facets.arena;

    if (strcmp(input->section, "json") == 0 && facets_have_type(&input->facets, "array")) {
        struct value *list = value_list(arena);

        value_append(arena, list, value);
        value = list;
    }
    request_add(arena, request, input->section, input->name, value);
}

static bool is_url(struct field field)
{
    const char *example = value_text(facets_keyword(&field.facets, "example"));
    struct arena *arena = field.facets.arena;

    return words_meet(arena, "url uri link links href", field.path) ||
           words_meet(arena, "url uri", value_text(facets_keyword(&field.facets, "format"))) ||
           words_meet(arena, "url uri link", value_text(facets_keyword(&field.facets, "description"))) ||
           (example && (*example == '/' || strstr(example, "://")));
}

/* The location of the next page's URL, or NULL. */
static const struct value *next_of(struct arena *arena, const struct listing *listing)
{
    char *rest = arena_strdup(arena, PLACES_OF_NEXT_PAGES);

    for (const char *place; (place = strsep(&rest, " "));) {
        struct field field = field_at(listing->page, place);

        if (field.path && !facets_keyword(&field.facets, "properties") && is_url(field))
            return value_string(arena, field.path);
    }
    if (value_get_caseless(value_get(listing->response.value, "headers"), "Link"))
        return value_pair(arena, "header", value_string(arena, "Link"));
    return NULL;
}

static bool is_page_size(const struct input *input)
{
    return words_have(NAMES_OF_PAGE_SIZES, words_folded(input->facets.arena, input->name)) &&
           !facets_have_type(&input->facets, "boolean");
}

static const struct value *largest_page(const struct input *input)
{
    size_t size = value_size(facets_keyword(&input->facets, "maximum"));

    if (size == 0 && value_size(facets_keyword(&input->facets, "default")) >= USUAL_PAGE)
        return NULL;
    if (size == 0)
        size = USUAL_PAGE;
    if (size > LARGEST_PAGE)
        size = LARGEST_PAGE;

    const struct value *number = value_integer(input->facets.arena, (long long)size);

    return sample_suits(&input->facets, number) ? number : NULL;
}

/* The choice that puts the newest first, if the input is about order. */
static const struct value *newest_first(const struct input *input)
{
    struct arena *arena = input->facets.arena;
    const struct value *by_age = NULL;

    if (!words_meet(arena, "sort order ordering direction", input->name))
        return NULL;
    FOR_ITEMS (choice, facets_keyword(&input->facets, "enum")) {
        const char *folded = words_folded(arena, value_text(choice));
        bool is_age = strncmp(folded, "creat", strlen("creat")) == 0;

        if (words_have("desc descending newest latest", folded) ||
            (is_age && (*choice->text == '-' || text_ends_with(folded, "desc"))))
            return sample_copy(arena, choice);
        if (is_age && !text_ends_with(folded, "asc"))
            by_age = choice;
    }
    return sample_copy(arena, by_age);
}

static bool is_paged(const struct listing *listing)
{
    for (size_t i = 0; i < listing->input_count; i++)
        if (is_page_size(&listing->inputs[i]) ||
            words_meet(listing->item.facets.arena, "page cursor offset iterator after skip token",
                       listing->inputs[i].name))
            return true;
    return false;
}

static enum reach add_paging(struct arena *arena, struct value *request, const struct listing *listing)
{
    const struct value *next = next_of(arena, listing);

    for (size_t i = 0; i < listing->input_count; i++) {
        const struct input *input = &listing->inputs[i];
        const struct value *value = is_page_size(input) ? largest_page(input) : newest_first(input);

        if (value)
            give(request, input, value);
    }
    if (next)
        value_set(arena, request, "next", next);
    return next || !is_paged(listing) ? REACH_ALL : REACH_PAGE;
}

/* A search is held to the account or location that the request named. False if it needs a value that is
 * unknown.
 */
static bool add_search_body(struct value *request, const struct listing *listing, const struct body *body)
{
    bool is_whole = true;

    for (size_t i = 0; i < listing->input_count; i++) {
        const struct input *input = &listing->inputs[i];
        const char *name = words_singular(body->arena, input->name);
        const struct value *value = body_member(body, name);

        if (strcmp(input->section, "json") != 0 || value_get(value_get(request, "json"), input->name))
            continue;
        if (value && (input->is_required || strcmp(words_last(body->arena, name), "id") == 0))
            give(request, input, value);
        else if (input->is_required)
            is_whole = false;
    }
    if (!value_get(request, "json"))
        value_set(body->arena, request, "json", value_map(body->arena));
    return is_whole;
}

static struct value *request_of(struct draft *draft, const struct operation *operation,
                                const struct endpoint *lister, const struct value *spelling)
{
    size_t count = path_names(draft->arena, lister->path)->count;
    struct value *values = value_list(draft->arena);

    if (text_ends_with(lister->shape, "{}"))
        count--;
    FOR_ITEMS (value, operation->path_values)
        if (values->count < count)
            value_append(draft->arena, values, value);
    value_append(draft->arena, values, spelling);
    return request_at(draft, lister, values, strcmp(lister->method, "GET") != 0);
}

/* `names` is the place of a field of the request, and `spelling` what it holds. */
static struct probe probe_of(struct draft *draft, const struct operation *operation,
                             const struct listing *listing, const char *names, const struct value *spelling)
{
    struct arena *arena = draft->arena;
    const char *shown = listing_shows(listing, names);

    if (!shown || strpbrk(spelling->text, "'\\"))
        return (struct probe){0};
    const struct input *filter = listing_filter(listing, names);
    struct probe probe = {request_of(draft, operation, listing->endpoint, spelling), REACH_FILTER};

    if (filter)
        give(probe.request, filter, spelling);
    else if (text_ends_with(listing->endpoint->shape, "{}"))
        probe.reach = REACH_SEARCH;
    else
        probe.reach = add_paging(arena, probe.request, listing);

    bool is_whole = parameters_add(draft, probe.request, listing->endpoint, operation);

    if (strcmp(listing->endpoint->method, "GET") != 0 &&
        !add_search_body(probe.request, listing, &operation->body))
        is_whole = false;
    if (openapi_take_fault(&draft->api) || !is_whole)
        probe.reach = REACH_STUB;
    /* The JSONPath filters too, since an API may ignore the parameter or match loosely. */
    value_set(arena, probe.request, "items",
              template_of(arena, "%s[?%s == '%s']", template_literal(arena, listing->path),
                          template_literal(arena, shown), spelling->text));
    return probe;
}

static void keep_better(struct probe *best, struct probe other)
{
    if (other.reach > best->reach)
        *best = other;
}

static struct probe probe_by_spot(struct draft *draft, const struct operation *operation,
                                  const struct listing *listing, const struct spot *spot)
{
    const struct value *now = spot ? spot_now(&operation->body, spot) : NULL;

    if (!value_is(now, VALUE_STRING) || !template_mentions(now, "ref"))
        return (struct probe){0};
    return probe_of(draft, operation, listing, spot->names, now);
}

static struct probe probe_by_path(struct draft *draft, const struct operation *operation,
                                  const struct listing *listing)
{
    const struct value *parameters = path_names(draft->arena, operation->endpoint->path);
    const char *name = value_text(value_item(parameters, parameters->count - 1));
    const char *const names[] = {words_folded(draft->arena, name), words_last(draft->arena, name), "name"};
    struct probe best = {0};

    for (size_t i = 0; operation->endpoint->takes_name && !best.request && i < COUNT_OF(names); i++)
        if (*names[i])
            best = probe_of(draft, operation, listing, names[i], template_of(draft->arena, "${ref}"));
    return best;
}

void write_effects_stub(struct yaml_writer *writer, const char *hint)
{
    yaml_writer_stub(
        writer, hint, "effects",
        tree_of(writer->text.arena, "{path: /CHANGE_ME, query: {reference: '${ref}'}, items: '$[*]'}"));
}

void write_effects(struct draft *draft, const struct operation *operation)
{
    const struct body *body = &operation->body;
    struct probe best = {0};

    for (size_t l = 0; l < operation->listings.count; l++) {
        const struct listing *listing = &operation->listings.items[l];

        keep_better(&best, probe_by_spot(draft, operation, listing, body->ref));
        for (size_t i = 0; i < body->spot_count; i++)
            if (body->spots[i].is_listed)
                keep_better(&best, probe_by_spot(draft, operation, listing, &body->spots[i]));
        keep_better(&best, probe_by_path(draft, operation, listing));
    }

    const struct value *tally = best.reach < REACH_ALL ? tally_probe(draft, operation) : NULL;

    if (tally) {
        yaml_writer_entry(&draft->writer, "effects", tally);
        return;
    }
    if (best.reach == REACH_NONE) {
        write_effects_stub(&draft->writer,
                           "The document has no list that shows ${ref}. Without a probe, no check "
                           "can show that it took effect only once.");
        return;
    }
    if (best.reach == REACH_STUB) {
        yaml_writer_stub(&draft->writer, "This probe needs a value that the document does not give.",
                         "effects", best.request);
        return;
    }
    if (best.reach == REACH_PAGE)
        yaml_writer_comment(&draft->writer,
                            "The list has no filter for ${ref} and no link to its next page, so "
                            "this page must hold all that a run makes.");
    yaml_writer_entry(&draft->writer, "effects", best.request);
}
