/* A check's `timeline`, laid out for drawing. */
#pragma once

#include "page.h"

#include <jansson.h>

enum { HISTORY_MOST_ROWS = 48 };

/* Only the order of starts and ends counts for the rules, so each moment is one step from the last. */
struct history_row {
    const json_t *move;
    size_t from, to;
};

struct history_layout {
    struct history_row rows[HISTORY_MOST_ROWS];
    size_t count, steps;
    const char *end;
};

struct history_layout history_lay_out(const json_t *check);

/* Adds nothing if the check has no timeline. */
void page_put_history(struct page *page, size_t column, const json_t *check);
