#include "exchange.h"

#include "kontrak/reports/report.h"
#include "result.h"

#include <math.h>
#include <stdint.h>

static void put_line(struct page *page, size_t column, const char *mark, enum style style, const char *text,
                     size_t max_lines)
{
    page_tab(page, column);
    page_put(page, STYLE_DIM, mark);
    page->column++;
    page_wrap(page, style, text, max_lines);
}

static void put_message(struct page *page, size_t column, const char *mark, const json_t *message,
                        size_t max_lines)
{
    const json_t *header;
    size_t i;

    json_array_foreach (json_object_get(message, "headers"), i, header)
        put_line(page, column, mark, STYLE_DIM,
                 arena_printf(page->arena, "%s: %s", field_text(header, "name"), field_text(header, "value")),
                 1);
    if (*field_text(message, "body"))
        put_line(page, column, mark, STYLE_PLAIN, field_text(message, "body"), max_lines);
}

void page_put_exchange(struct page *page, size_t column, const json_t *exchange, size_t max_lines)
{
    const json_t *request = json_object_get(exchange, "request"),
                 *response = json_object_get(exchange, "response");
    const char *error = field_text(exchange, "error");

    put_line(page, column, ">", STYLE_BOLD,
             arena_printf(page->arena, "%s %s", field_text(request, "method"), field_text(request, "url")),
             max_lines);
    put_message(page, column, ">", request, max_lines);
    put_line(page, column, "<", STYLE_BOLD, *error ? error : exchange_status(page->arena, exchange),
             max_lines);
    put_message(page, column, "<", response, max_lines);
}

void report_exchange(FILE *out, const json_t *exchange)
{
    struct page page = page_open(out);

    /* Whoever asks for every exchange wants all of each. */
    page.width = SIZE_MAX / 2;
    if (field_number(exchange, "id") > 0)
        page_put(&page, STYLE_UNKNOWN, arena_printf(page.arena, "#%.0f ", field_number(exchange, "id")));
    page_put(
        &page, STYLE_UNKNOWN,
        arena_printf(page.arena, "%s at %.3f s, took %.1f ms", field_text(exchange, "role"),
                     field_number(exchange, "started_ms") / 1000,
                     fmax(field_number(exchange, "finished_ms") - field_number(exchange, "started_ms"), 0)));
    page_end_line(&page);
    page_put_exchange(&page, 0, exchange, 1);
    page_end_line(&page);
    page_close(&page, out);
}
