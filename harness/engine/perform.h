/* Running one script on one subject: its control, the recordings that it uses, its cases and its judge. */
#pragma once

#include "kontrak/engine/plan.h"
#include "kontrak/steps/stage.h"

struct performer {
    struct host host; /* first, so that a stage's host leads back here */
    const struct plan *plan;
    struct run *run;
    struct memo **memos;
    size_t memo_count;
    size_t helping_tasks;
};

struct performance {
    struct performer *performer;
    const struct value *script;
    struct subject subject;
    bool is_alone;
    const char **activity;
    struct finding finding;      /* its arena is the caller's to give */
    struct recording *recording; /* gets all of its traffic; may be NULL */
};

void performer_init(struct performer *performer, const struct plan *plan, struct run *run);
void perform(struct performance *performance);

/* Keeps the worse of the two in `into`, whose verdict starts as a skip with no message. */
void finding_merge(struct finding *into, const struct finding *other);
