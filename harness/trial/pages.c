/* A list's pages: where one has its items, whether there are more, and the way to the next. */
#include "parts.h"

#include "kontrak/data/jsonpath.h"
#include "kontrak/draft/names.h"
#include "kontrak/model/response.h"

#include <string.h>

enum { MAX_LIST_DEPTH = 2 };

static const char paging_words[] =
    "next cursor page pages paging pagination offset limit more iterator continuation truncated last";

static const char *linked_url(struct arena *arena, const struct exchange *page)
{
    const char *header = message_header(arena, &page->response, "Link");

    return header ? link_to_next_page(arena, header) : NULL;
}

const struct value *page_next_location(const struct trial *trial, struct exchange *page)
{
    struct arena *arena = trial->arena;
    struct found next = find_scalar(arena, exchange_json(page), PLACES_OF_NEXT_PAGES);

    if (next.path && (strchr("/?", *next.value->text) || strstr(next.value->text, "://")))
        return value_string(arena, next.path);
    return linked_url(arena, page) ? header_location(arena, "Link") : NULL;
}

struct exchange *page_after(struct trial *trial, struct exchange *page, const struct value *location)
{
    struct arena *arena = trial->arena;
    const char *next =
        value_is_scalar(location) ? value_text(response_read(page, location)) : linked_url(arena, page);
    struct origin origin;

    if (!next || !*next)
        return NULL;
    const char *url = url_resolve(arena, page->url, next);

    /* The credentials are for one origin only. */
    if (!url || !url_origin(&origin, arena, url) || strcmp(origin.text, trial->origin.text) != 0) {
        trial->missed_a_read = true;
        return NULL;
    }
    return trial_send(trial, &(struct outgoing){.url = url});
}

static struct found list_in(struct arena *arena, struct found holder, const char *noun, size_t depth)
{
    struct found best = {0};

    if (value_is(value_item(holder.value, 0), VALUE_MAP))
        return holder;
    FOR_MEMBERS (member, depth < MAX_LIST_DEPTH ? holder.value : NULL) {
        const char *name = member->key->text;

        if (value_is_scalar(member->value) ||
            words_meet(arena, "errors warnings links included meta", name) || !text_is_header_name(name))
            continue;
        struct found inner = {jsonpath_member(arena, holder.path, value_bytes(member->key)), member->value};
        struct found list = list_in(arena, inner, noun, depth + 1);

        if (list.path && (!best.path || strcmp(words_singular(arena, words_snake(arena, name)), noun) == 0))
            best = list;
    }
    return best;
}

struct found page_list(const struct trial *trial, struct exchange *page)
{
    if (!is_success(page))
        return (struct found){0};
    return list_in(trial->arena, (struct found){"$", exchange_json(page)}, trial->curl->noun, 0);
}

static bool speaks_of_paging(struct arena *arena, const struct value *holder, size_t length, size_t depth)
{
    FOR_MEMBERS (member, depth <= MAX_LIST_DEPTH ? holder : NULL) {
        const char *name = member->key->text;

        if (words_meet(arena, paging_words, name) ||
            speaks_of_paging(arena, member->value, length, depth + 1) ||
            (words_meet(arena, "total count", name) && value_size(member->value) > length))
            return true;
    }
    return false;
}

bool page_shows_paging(const struct trial *trial, struct exchange *page)
{
    for (size_t i = 0; i < page->response.header_count; i++)
        if (words_meet(trial->arena, "link next cursor page pages pagination total range",
                       page->response.headers[i].name) &&
            strcasecmp(page->response.headers[i].name, "Accept-Ranges") != 0)
            return true;
    return speaks_of_paging(trial->arena, exchange_json(page), value_count(page_list(trial, page).value), 0);
}
