#include "kontrak/reports/report.h"

#include "page.h"

#define ERASE_LINE "\r\033[K"

enum { BAR_WIDTH = 16 };

void progress_show(FILE *out, size_t done, size_t total, const char *activity)
{
    struct page page = page_open(out);

    if (page.can_redraw) {
        size_t filled = total > 0 ? done * BAR_WIDTH / total : 0;

        /* Some terminals wrap on writing the last column, and a wrapped line cannot be redrawn. */
        page.width--;
        buffer_add_string(&page.text, ERASE_LINE);
        for (size_t i = 0; i < BAR_WIDTH; i++)
            page_put(&page, i < filled ? STYLE_GOOD : STYLE_DIM, i < filled ? "━" : "─");
        page_tab(&page, 0);
        page_put(&page, STYLE_PLAIN, arena_printf(page.arena, "%zu/%zu", done, total));
        page_tab(&page, 0);
        page_put(&page, STYLE_DIM, activity ? activity : "");
    }
    page_close(&page, out);
}

void progress_clear(FILE *out)
{
    struct page page = page_open(out);

    if (page.can_redraw)
        buffer_add_string(&page.text, ERASE_LINE);
    page_close(&page, out);
}
