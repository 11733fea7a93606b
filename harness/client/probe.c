/* Reading a probe, page by page. */
#include "kontrak/client/action.h"

#include "kontrak/data/number.h"
#include "kontrak/model/response.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PAGES = 200, MAX_EARLIER_ITEMS = 200, READINGS_OF_A_SHIFTING_LIST = 3 };

/* The matches of `items` so far. */
struct listing {
    struct arena *arena;
    const struct value *items;
    const struct jsonpath *path;
    struct value *earlier; /* those of earlier pages; NULL if the probe has no `next` */
    size_t count;
    bool may_have_shifted; /* an item with no id is on two pages */
};

static bool is_among(const struct value *list, const struct value *item)
{
    FOR_ITEMS (each, list)
        if (value_equal(each, item))
            return true;
    return false;
}

/* What is added to a list while it is read pushes an item onto the next page, where it shows again. */
static void add_page(struct listing *listing, const struct value *found)
{
    FOR_ITEMS (item, found) {
        bool is_again = is_among(listing->earlier, item);

        listing->count += !is_again || !value_get(item, "id");
        listing->may_have_shifted |= is_again && !value_get(item, "id");
    }
    if (!listing->earlier)
        return;
    FOR_ITEMS (item, found)
        if (listing->earlier->count < MAX_EARLIER_ITEMS)
            value_append(listing->arena, listing->earlier, value_copy(listing->arena, item));
}

static int count_page(struct listing *listing, struct case_context *context, struct exchange *page)
{
    const struct value *found = listing->path ? response_select(page, listing->path)
                                              : response_matches(listing->arena, page, listing->items);

    if (!found)
        return action_found_nothing(context, page, "JSON that can be counted", listing->items);
    /* Where an API leaves out an empty list, the list itself would count as one effect, however long. */
    if (listing->path && jsonpath_is_singular(listing->path) && value_is(value_item(found, 0), VALUE_LIST)) {
        finding_cite(&context->finding, page);
        return finding_unsure(&context->finding, "the probe's items match a list as a whole; write %s[*]",
                              listing->items->text);
    }
    add_page(listing, found);
    return 0;
}

/* The request for the page after this one; NULL if there is none to follow. */
static const struct value *next_request(struct arena *arena, struct run *run, const struct value *probe,
                                        struct exchange *page)
{
    const struct value *location = value_get(probe, "next"), *found = response_read(page, location);
    const char *header = value_text(value_get(location, "header")),
               *link = value_is(found, VALUE_STRING) ? found->text : NULL;
    struct origin here, there;

    if (link && header && strcasecmp(header, "Link") == 0 && !value_get(location, "regex"))
        link = link_to_next_page(arena, link);
    if (!link || !*link || !(link = url_resolve(arena, page->url, link)) || strcmp(link, page->url) == 0)
        return NULL;
    if (!url_origin(&here, arena, page->url) || !url_origin(&there, arena, link) ||
        strcmp(here.text, there.text) != 0) {
        run_note(run, "A probe's next page is at another origin, and was not followed.");
        return NULL;
    }

    struct value *request = value_clone(arena, probe);

    value_remove(request, "path");
    value_remove(request, "query");
    value_set(arena, request, "url", value_string(arena, link));
    return request;
}

/* The page with the latest match is the evidence. */
static int count_pages(struct listing *listing, struct reading *reading, struct case_context *context,
                       struct outgoing outgoing)
{
    const struct value *probe = outgoing.request;
    struct exchange *page = reading->exchange;

    for (size_t number = 1;; number++) {
        size_t before = listing->count;

        if (count_page(listing, context, page) < 0)
            return -1;
        outgoing.request = next_request(listing->arena, context->run, probe, page);
        if (page != reading->exchange && listing->count > before) {
            exchange_let_go(reading->exchange, context->arena);
            reading->exchange = page;
        } else if (page != reading->exchange) {
            exchange_let_go(page, context->arena);
        }
        if (!outgoing.request)
            return 0;
        if (number == MAX_PAGES)
            return finding_unsure(&context->finding, "the probe has over %d pages; let it filter by ${ref}",
                                  MAX_PAGES);
        if (action_run(&page, context, &outgoing) < 0)
            return -1;
    }
}

static int count_items(struct reading *out, bool *may_have_shifted, struct case_context *context,
                       const struct outgoing *outgoing)
{
    struct listing listing = {arena_new(), .items = value_get(outgoing->request, "items")};
    struct error err = {0};
    int rc;

    if (value_get(outgoing->request, "next"))
        listing.earlier = value_list(listing.arena);
    if (template_fill(&listing.items, listing.arena, listing.items, outgoing->scope, &err) < 0 ||
        (value_is_scalar(listing.items) &&
         jsonpath_parse(&listing.path, listing.arena, value_bytes(listing.items), &err) < 0))
        rc = finding_error(&context->finding, &err);
    else
        rc = count_pages(&listing, out, context, *outgoing);
    out->value = value_integer(context->arena, (long long)listing.count);
    *may_have_shifted = listing.may_have_shifted;
    arena_free(listing.arena);
    return rc;
}

static bool is_count(const struct value *value)
{
    return value_is_scalar(value) && number_is_valid(value_bytes(value));
}

static int read_once(struct reading *out, bool *may_have_shifted, struct case_context *context,
                     const struct outgoing *outgoing)
{
    const struct value *count = value_get(outgoing->request, "count"),
                       *items = value_get(outgoing->request, "items");
    const struct value *location = count ? count : value_get(outgoing->request, "value");
    struct error err = {0};

    *out = (struct reading){NULL, count || items ? value_integer(context->arena, 0) : NULL};
    *may_have_shifted = false;
    if (action_try(&out->exchange, context, outgoing) < 0)
        return -1;
    if (out->exchange->status == 404)
        return 0;
    if (action_require_success(context, out->exchange) < 0)
        return -1;
    if (out->exchange->response.body.length == 0 && !value_is(items ? items : location, VALUE_MAP))
        return 0;
    if (items)
        return count_items(out, may_have_shifted, context, outgoing);
    if (template_fill(&location, context->arena, location, outgoing->scope, &err) < 0)
        return finding_error(&context->finding, &err);
    out->value = response_read(out->exchange, location);
    if (!out->value &&
        ((!value_is(location, VALUE_MAP) && !exchange_json(out->exchange)) || out->exchange->unread))
        return action_found_nothing(context, out->exchange, "JSON to read", location);
    if (count && !is_count(out->value))
        return action_found_nothing(context, out->exchange, "number", location);
    return 0;
}

int probe_read(struct reading *out, struct case_context *context, const struct intent *intent,
               const struct scope *scope, const struct value *probe)
{
    struct outgoing outgoing = {.role = ROLE_PROBE, .request = probe, .intent = intent, .scope = scope};
    bool may_have_shifted;
    int rc = read_once(out, &may_have_shifted, context, &outgoing);

    /* Two items that are alike show every time, and one that shifted does not. */
    for (size_t reading = 1; rc == 0 && may_have_shifted && reading < READINGS_OF_A_SHIFTING_LIST;
         reading++) {
        exchange_let_go(out->exchange, context->arena);
        rc = read_once(out, &may_have_shifted, context, &outgoing);
    }
    return rc;
}

double reading_count(const struct reading *reading)
{
    return is_count(reading->value) ? strtod(reading->value->text, NULL) : reading->value != NULL;
}
