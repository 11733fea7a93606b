#include "page.h"

#include "text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 100, NARROWEST_WRAP = 20 };

struct page page_open(FILE *out)
{
    struct arena *arena = arena_new();
    struct page page = {.arena = arena, .text = buffer_new(arena), .width = DEFAULT_WIDTH};
    const char *term = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    struct winsize size;

    if (!isatty(fileno(out)))
        return page;
    if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        page.width = size.ws_col;
    page.can_redraw = !term || strcmp(term, "dumb") != 0;
    page.has_colour = page.can_redraw && !(no_colour && *no_colour);
    return page;
}

void page_close(struct page *page, FILE *out)
{
    fwrite(page->text.data, 1, page->text.length, out);
    fflush(out);
    arena_free(page->arena);
}

/* GitHub obeys a line that starts with ::, after white space of any script. */
static bool starts_ci_command(const char *text)
{
    size_t colons = 0;

    for (; *text && colons < 2; text++) {
        if (*text == ':')
            colons++;
        else if ((unsigned char)*text < 0x80 && (*text != ' ' || colons > 0))
            return false;
    }
    return colons == 2;
}

static bool needs_guard(const struct page *page, const char *visible)
{
    return page->written == 0 && starts_ci_command(visible);
}

static size_t room_for(const struct page *page, const char *visible)
{
    size_t used = page->column + needs_guard(page, visible);

    return page->width > used ? page->width - used : 0;
}

static void put_visible(struct page *page, enum style style, const char *visible)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",   [STYLE_DIM] = "2",       [STYLE_GOOD] = "32",
        [STYLE_BAD] = "1;31", [STYLE_DOUBTFUL] = "33", [STYLE_UNKNOWN] = "35",
    };
    size_t room = room_for(page, visible);

    if (!*visible || room == 0)
        return;
    if (visible[text_fit(visible, room)])
        visible = arena_printf(page->arena, "%.*s…", (int)text_fit(visible, room - 1), visible);
    if (needs_guard(page, visible))
        visible = arena_printf(page->arena, "\\%s", visible);
    buffer_printf(&page->text, "%*s", (int)(page->column - page->written), "");
    if (page->has_colour && style != STYLE_PLAIN)
        buffer_printf(&page->text, "\033[%sm%s\033[0m", codes[style], visible);
    else
        buffer_add_string(&page->text, visible);
    page->column += text_width(visible);
    page->written = page->column;
}

void page_put(struct page *page, enum style style, const char *text)
{
    put_visible(page, style, text_visible(page->arena, text));
}

void page_put_whole(struct page *page, const char *text)
{
    size_t width = page->width;

    page->width = SIZE_MAX / 2;
    page_put(page, STYLE_PLAIN, text);
    page->width = width;
    page_end_line(page);
}

void page_tab(struct page *page, size_t column)
{
    page->column = page->written > 0 && column < page->written + 2 ? page->written + 2 : column;
}

void page_end_line(struct page *page)
{
    buffer_add_char(&page->text, '\n');
    page->column = page->written = 0;
}

void page_gap(struct page *page)
{
    if (page->text.length >= 2 && page->text.data[page->text.length - 2] != '\n')
        page_end_line(page);
}

/* Breaks at a space, unless that would leave more than half of the line empty. */
static size_t line_length(const char *visible, size_t room)
{
    size_t length = text_fit(visible, room);
    const char *space = visible[length] ? memrchr(visible, ' ', length + 1) : NULL;

    return space && (size_t)(space - visible) > length / 2 ? (size_t)(space - visible) : length;
}

void page_wrap(struct page *page, enum style style, const char *text, size_t max_lines)
{
    const char *rest = text_visible(page->arena, text);
    size_t indent = page->column;

    if (indent + NARROWEST_WRAP > page->width && indent > PAGE_INDENT) {
        indent = PAGE_INDENT;
        if (page->written > 0 && text_width(rest) > room_for(page, rest)) {
            page_end_line(page);
            page->column = indent;
        }
    }
    for (size_t line = 1;; line++) {
        size_t length = line < max_lines ? line_length(rest, room_for(page, rest)) : strlen(rest);

        put_visible(page, style, arena_copy(page->arena, rest, length));
        page_end_line(page);
        rest += length + strspn(rest + length, " ");
        if (!*rest || length == 0)
            return;
        page->column = indent;
    }
}
