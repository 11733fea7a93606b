/* Watchers judge every response of a run as it comes, and keep only their evidence. */
#pragma once

#include "kontrak/model/finding.h"
#include "kontrak/secrets/redact.h"

struct watcher {
    const struct value *contract;
    const struct value *section; /* of its first subject */
    const struct secrets *credentials;
    struct finding finding;

    int (*fold)(struct watcher *watcher, struct exchange *exchange);
    const struct value *rule;   /* its parameters */
    size_t judged;              /* responses that its rule applied to */
    double stalled;             /* seconds spent on responses that were slow to judge; the caller keeps it */
    struct value *chance_cases; /* a list of the cases that it met, of those that timing decides on */
    json_t *memory;             /* an object */
    struct exchange **remembered;
    size_t remembered_count;
    struct exchange *earlier; /* the one that a failing response is at odds with */
    const struct regex *pattern;
};

/* `watch` is a check's: {NAME: PARAMETERS}. The first four fields are the caller's to set. */
int watcher_start(struct watcher *watcher, const struct value *watch);

/* Ignores an exchange that is not a watcher's business. */
void watcher_see(struct watcher *watcher, struct exchange *exchange);
