/* Lines for a terminal. Whatever text goes in stays text, and stays within the width. */
#pragma once

#include "kontrak/base/buffer.h"

#include <stdio.h>

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_BAD, STYLE_DOUBTFUL, STYLE_UNKNOWN };

enum { PAGE_INDENT = 6 };

struct page {
    struct arena *arena;
    struct buffer text;
    size_t width;
    size_t column, written; /* where the next text goes, and where the last ended */
    bool can_redraw, has_colour;
};

/* Takes its width and colour from `out`. */
struct page page_open(FILE *out);
/* Prints the page and frees it. */
void page_close(struct page *page, FILE *out);

/* Cuts what does not fit on the line. */
void page_put(struct page *page, enum style style, const char *text);
/* Puts it all, however wide, for the terminal to fold and the reader to copy. Ends the line. */
void page_put_whole(struct page *page, const char *text);
/* Moves on to `column`, and by two at least after any text. */
void page_tab(struct page *page, size_t column);
void page_end_line(struct page *page);
/* An empty line, unless there is one already. */
void page_gap(struct page *page);
/* Wraps under the present column, cuts after `max_lines`, and ends the line. */
void page_wrap(struct page *page, enum style style, const char *text, size_t max_lines);
