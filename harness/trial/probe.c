/* Finds a probe on the collection and proves it: it must count the two resources that share a ref, and paging
 * must not be able to hide one. */
#include "parts.h"

#include "kontrak/base/random.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/data/template.h"
#include "kontrak/io/task.h"

#include <string.h>

enum { MAX_PAGES = 10, MAX_FIELD_DEPTH = 4, MAX_FILTERS = 8, ATTEMPTS = 3, PAGE_SIZE = 100 };

static const char *const page_sizes[] = {"limit",   "per_page", "page_size",  "pageSize",
                                         "perPage", "size",     "page[size]", "max_results"};

struct search {
    struct trial *trial;
    struct arena *arena;
    const char *first, *other; /* refs */
    size_t wanted;             /* how many resources have the first */
    const char *items;         /* the JSONPath, as a template; NULL until a page has shown a ref */
    const char *field;         /* the name of the member that shows it */
};

struct counts {
    size_t first, other, all;
    bool is_whole; /* the last page was reached */
};

struct shown {
    const char *path, *name, *text;
};

static struct shown find_ref(struct arena *arena, const struct value *value, struct shown at, const char *ref,
                             size_t depth)
{
    struct shown best = {0};

    if (value_is(value, VALUE_STRING) && strstr(value->text, ref) && !strpbrk(value->text, "'\\$") &&
        text_is_one_line(value_bytes(value)))
        return (struct shown){at.path, at.name, value->text};
    if (depth == MAX_FIELD_DEPTH)
        return best;
    if (value_item(value, 0)) {
        at.path = arena_printf(arena, "%s[0]", at.path);
        return find_ref(arena, value->items[0], at, ref, depth + 1);
    }
    FOR_MEMBERS (member, value) {
        if (!text_is_header_name(member->key->text))
            continue;
        struct shown inner = {jsonpath_member(arena, at.path, value_bytes(member->key)), member->key->text,
                              NULL};
        struct shown found = find_ref(arena, member->value, inner, ref, depth + 1);

        /* The shortest is the likeliest to hold nothing but the ref. */
        if (found.text && (!best.text || strlen(found.text) < strlen(best.text)))
            best = found;
    }
    return best;
}

static void learn_items(struct search *search, struct exchange *page, const char *ref)
{
    struct found list = page_list(search->trial, page);

    if (search->items || !page || !list.path || !bytes_contain(page->response.body, bytes_of(ref)))
        return;
    for (size_t i = 0; i < value_count(list.value); i++) {
        const struct value *item = value_item(list.value, i);
        struct shown shown = find_ref(search->arena, item, (struct shown){.path = "@"}, ref, 0);

        if (!shown.text)
            continue;
        const char *at = strstr(shown.text, ref);
        const char *items = arena_printf(search->arena, "%s[?%s == '%.*s${ref}%s']", list.path, shown.path,
                                         (int)(at - shown.text), shown.text, at + strlen(ref));

        /* All of it but the ref is the target's text. */
        if (!secrets_found_in(search->trial->curl->secrets, bytes_of(items))) {
            search->items = items;
            search->field = shown.name;
        }
        return;
    }
}

static size_t count_in(const struct search *search, struct exchange *page, const char *ref)
{
    const struct value *variables = value_pair(search->arena, "ref", value_string(search->arena, ref));
    const struct jsonpath *path;
    struct error unused;
    struct bytes text;

    if (!search->items || !exchange_json(page) ||
        template_text(&text, search->arena, template_of(search->arena, "%s", search->items),
                      &(struct scope){.variables = variables}, NULL, &unused) < 0 ||
        jsonpath_parse(&path, search->arena, text, &unused) < 0)
        return 0;
    return value_count(jsonpath_select(search->arena, path, exchange_json(page)));
}

/* `next` is NULL to read only this page. */
static struct counts count_from(struct search *search, struct exchange *page, const struct value *next)
{
    struct counts counts = {0};

    for (size_t pages = 1; is_success(page); pages++) {
        learn_items(search, page, search->first);
        learn_items(search, page, search->other);
        counts.first += count_in(search, page, search->first);
        counts.other += count_in(search, page, search->other);
        counts.all += value_count(page_list(search->trial, page).value);
        if (pages == MAX_PAGES)
            return counts;
        page = next ? page_after(search->trial, page, next) : NULL;
    }
    counts.is_whole = !page;
    return counts;
}

static struct exchange *get(const struct search *search, const struct value *request, const char *ref)
{
    return trial_send(search->trial, &(struct outgoing){.request = request, .ref = ref});
}

static struct value *collection_with(const struct search *search, const char *name, const struct value *value)
{
    struct value *request = value_clone(search->arena, search->trial->curl->collection);
    const struct value *before = value_get(request, "query");
    struct value *query = before ? value_clone(search->arena, before) : value_map(search->arena);

    if (name) {
        value_set(search->arena, query, name, value);
        value_set(search->arena, request, "query", query);
    }
    return request;
}

/* A filter that works leaves nothing else in the list, so there is nothing to push a resource off its page.
 */
static bool filters(struct search *search, const struct value *request)
{
    struct counts first = count_from(search, get(search, request, search->first), NULL);

    if (first.first != search->wanted || first.all != first.first)
        return false;
    struct counts other = count_from(search, get(search, request, search->other), NULL);

    if (other.other != 1 || other.all != 1)
        return false;
    struct exchange *none = get(search, request, random_alphanumeric(search->arena, 20));

    return none->status == 404 || (is_success(none) && !page_list(search->trial, none).path);
}

static void add_name(struct arena *arena, struct value *names, const char *name)
{
    if (name && names->count < MAX_FILTERS && !value_has_text(names, value_string(arena, name)))
        value_append(arena, names, value_string(arena, name));
}

static struct value *filtered_probe(struct search *search)
{
    struct arena *arena = search->arena;
    struct value *names = value_list(arena);

    add_name(arena, names, search->field);
    FOR_ITEMS (name, search->trial->curl->ref_names)
        add_name(arena, names, name->text);
    if (names->count > 0)
        add_name(arena, names, arena_printf(arena, "filter[%s]", names->items[0]->text));
    add_name(arena, names, "q");
    add_name(arena, names, "search");
    FOR_ITEMS (name, names) {
        struct value *request = collection_with(search, name->text, template_of(arena, "${ref}"));

        if (filters(search, request))
            return request;
    }
    return NULL;
}

/* The parameter that cuts the list to one item, and that page; or NULL. */
static const char *find_page_size(struct exchange **small, const struct search *search,
                                  struct exchange *plain)
{
    for (size_t i = 0; i < COUNT_OF(page_sizes) && value_count(page_list(search->trial, plain).value) > 1;
         i++) {
        *small = get(search, collection_with(search, page_sizes[i], value_integer(search->arena, 1)), NULL);
        if (value_count(page_list(search->trial, *small).value) == 1)
            return page_sizes[i];
    }
    *small = plain;
    return NULL;
}

static bool leads_on(const struct search *search, struct exchange *page, const struct value *next)
{
    struct found here = page_list(search->trial, page);
    struct found there = page_list(search->trial, page_after(search->trial, page, next));

    return here.path && there.path && !value_equal(here.value, there.value);
}

/* A list that is silently cut at some length has stopped growing. */
static bool has_grown(const struct search *search, struct counts now)
{
    struct exchange *early = search->trial->early_list;
    size_t shown_early = count_in(search, early, search->first);

    return now.all + shown_early >= value_count(page_list(search->trial, early).value) + search->wanted + 1;
}

/* Returns whether the list showed all that was made. */
static bool try_whole_list(struct observed *observed, struct search *search, struct exchange *plain)
{
    struct trial *trial = search->trial;
    struct exchange *small;
    const char *size = find_page_size(&small, search, plain);
    const struct value *next = page_next_location(trial, small);
    struct value *request = collection_with(search, size, value_integer(search->arena, PAGE_SIZE));
    struct exchange *large = size ? get(search, request, NULL) : plain;

    if (!is_success(large)) {
        request = collection_with(search, NULL, NULL);
        large = plain;
    }
    if (next && !leads_on(search, small, next))
        next = NULL;

    struct counts counts = count_from(search, large, next);
    bool is_paged = size || page_shows_paging(trial, plain) || !has_grown(search, counts);

    if (!search->items) {
        observed->effects_note = "The collection's list did not show the ${ref} of a new resource.";
        return false;
    }
    if (next)
        value_set(search->arena, request, "next", next);
    value_set(search->arena, request, "items", template_of(search->arena, "%s", search->items));
    observed->effects = request;
    if (counts.first != search->wanted || counts.other != 1) {
        observed->effects_note = "This one did not count what was made.";
        return false;
    }
    if (!counts.is_whole || trial->missed_a_read)
        observed->effects_note = "This one is not proven, since the list could not be read to its end.";
    else if (is_paged && !next)
        observed->effects_note =
            "This one reads only one page, since the list gave no URL of the next. Add a filter.";
    else
        observed->is_proven = true;
    return true;
}

/* How many resources the first ref made; 0 if there is no telling. */
static size_t made_of_first(const struct trial *trial)
{
    const struct write *first = &trial->writes[WRITE_FIRST], *twin = &trial->writes[WRITE_TWIN];
    int status = twin->exchange->status;

    if (status == 400 || status == 409 || status == 412 || status == 422)
        return 1;
    if (!is_success(twin->exchange))
        return 0;
    if (template_mentions(value_get(trial->curl->request, "path"), "ref"))
        return 1;
    return first->id && twin->id && value_equal(first->id, twin->id) ? 1 : 2;
}

static const char *proof_of(const struct search *search, const char *paging)
{
    const char *counted = "This probe counted two resources with one ${ref}";

    if (search->wanted == 1)
        counted = "The API would not make a second resource with one ${ref}. This probe counted the one";
    return arena_printf(search->arena, "%s, and %s.", counted, paging);
}

void observe_effects(struct observed *observed, struct trial *trial)
{
    struct search search = {.trial = trial,
                            .arena = trial->arena,
                            .first = trial->writes[WRITE_FIRST].ref,
                            .other = trial->writes[WRITE_OTHER].ref,
                            .wanted = made_of_first(trial)};

    observed->effects_note = "None was looked for, since the request has no ${ref}.";
    if (!template_mentions(trial->curl->request, "ref"))
        return;
    observed->effects_note = "None could be proven, since the second request with one ${ref} failed.";
    /* A list may lag behind the writes. */
    for (int attempt = 0; search.wanted > 0 && attempt < ATTEMPTS && (attempt == 0 || task_sleep(1));
         attempt++) {
        trial->missed_a_read = false;

        struct exchange *plain = get(&search, trial->curl->collection, NULL);

        count_from(&search, plain, NULL);

        struct value *filtered = filtered_probe(&search);

        if (filtered) {
            value_set(search.arena, filtered, "items", template_of(search.arena, "%s", search.items));
            observed->effects = filtered;
            observed->is_proven = true;
            observed->effects_note = proof_of(&search, "its filter left out all others");
            return;
        }
        if (plain->status == 404 || plain->status == 405) {
            observed->effects_note = "A GET on the collection gave no list.";
            return;
        }
        if (try_whole_list(observed, &search, plain))
            break;
    }
    if (observed->is_proven)
        observed->effects_note =
            proof_of(&search, value_get(observed->effects, "next") ? "followed the pages to the last"
                                                                   : "the list showed no sign of paging");
}
