/* What the files of a trial share. */
#pragma once

#include "kontrak/draft/words.h"
#include "kontrak/io/http.h"
#include "kontrak/io/url.h"
#include "kontrak/trial/trial.h"

enum { MAX_READS = 100 };

/* The second has the ref of the first under another key. The last has a body that does not parse. */
enum { WRITE_FIRST, WRITE_TWIN, WRITE_OTHER, WRITE_BROKEN, WRITE_COUNT };

struct write {
    const char *ref;
    struct exchange *exchange; /* NULL if it was not sent */
    const struct value *id;
};

struct trial {
    struct arena *arena;
    const struct curl_draft *curl;
    const char *base_url;
    struct origin origin;
    struct http_settings settings;
    struct http_client *client;
    struct write writes[WRITE_COUNT];
    struct exchange *early_list; /* the collection after the first write */
    size_t reads;
    bool missed_a_read; /* one was throttled, failed or was over the limit, so an absence proves nothing */
};

/* request.c */
struct outgoing {
    const struct value *request;
    const char *url; /* in place of the request's path and query */
    const char *ref;
    const struct value *id;
    bool is_write, is_anonymous, is_broken;
};

int trial_compose(struct exchange **out, const struct trial *trial, const struct outgoing *outgoing,
                  struct error *err);
/* One that could not be sent has no status. */
struct exchange *trial_send(struct trial *trial, const struct outgoing *outgoing);
bool is_success(const struct exchange *exchange);
/* The target's text, redacted, short and on one line. */
const char *trial_quote(const struct trial *trial, struct bytes text);

/* signs.c */
struct found {
    const char *path; /* a JSONPath; NULL if there is nothing */
    const struct value *value;
};

/* The scalar at the first of the places of names.h that has one. */
struct found find_scalar(struct arena *arena, const struct value *body, const char *places);
const struct value *header_location(struct arena *arena, const char *name);
void observe_resource(struct observed *observed, struct trial *trial);
void observe_ids(struct observed *observed, const struct trial *trial);
void observe_errors(struct observed *observed, struct trial *trial);

/* pages.c */
/* The location of the next page's URL, or NULL. */
const struct value *page_next_location(const struct trial *trial, struct exchange *page);
/* NULL after the last page. */
struct exchange *page_after(struct trial *trial, struct exchange *page, const struct value *location);
/* The list of objects that it holds. */
struct found page_list(const struct trial *trial, struct exchange *page);
bool page_shows_paging(const struct trial *trial, struct exchange *page);

/* probe.c */
void observe_effects(struct observed *observed, struct trial *trial);
