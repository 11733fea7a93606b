/* A result, indexed so that the page holds each check and each exchange once, and links to it elsewhere. */
#pragma once

#include "kontrak/base/buffer.h"

#include <jansson.h>

/* The worst first. */
enum rank { RANK_FAIL, RANK_INCONCLUSIVE, RANK_WARN, RANK_WAIVED, RANK_PASS, RANK_SKIP, RANK_COUNT };

extern const struct rank_words {
    const char *verdict, *counted;
} rank_words[RANK_COUNT];

struct ranks {
    size_t counts[RANK_COUNT];
};

struct indexed_check {
    const json_t *json;
    size_t number; /* for its anchor */
    enum rank rank;
    struct indexed_exchange **evidence;
    size_t evidence_count;
};

struct indexed_exchange {
    const json_t *json;
    size_t number;                    /* for its anchor */
    const struct indexed_check *home; /* the worst check that cites it */
    const struct indexed_check *last_cited_by;
};

/* The results of one check id, one for each subject, the worst first. */
struct family {
    struct indexed_check **checks;
    size_t count;
    struct ranks ranks;
    const struct indexed_item *home; /* the first item that lists it */
    const struct indexed_item *last_listed_by;
};

struct indexed_item {
    const json_t *json;
    struct family **families;
    size_t count;
    struct ranks ranks;
};

struct index {
    const json_t *result;
    struct indexed_check **checks; /* the worst first */
    size_t check_count;
    struct ranks ranks;
    struct indexed_item *items;
    size_t item_count;
    struct indexed_item unlisted; /* stands for the checks that no item lists */
};

const struct index *index_result(struct arena *arena, const json_t *result);

bool rank_is_finding(enum rank rank);
void ranks_add(struct ranks *sum, const struct ranks *more);
/* Such as "1 failed, 3 passed". */
const char *ranks_text(struct arena *arena, const struct ranks *ranks);
/* The classes by which the filter finds an element, such as "sifted has-fail has-pass". */
const char *ranks_classes(struct arena *arena, const struct ranks *ranks);
