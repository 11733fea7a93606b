/* A check's evidence. An exchange is written out under one check, and the others that cite it link there. */
#include "html_parts.h"

#include "html_text.h"
#include "result.h"

#include <string.h>

enum { MOST_UNFOLDED = 15, LONGEST_WORD = 60, LONGEST_PATH = 120 };

static double status_of(const json_t *exchange)
{
    return field_number(json_object_get(exchange, "response"), "status");
}

const char *html_tone_of_status(double status)
{
    if (status >= 500)
        return "broken";
    if (status >= 300)
        return "refused";
    return status > 0 ? "accepted" : "silent";
}

const char *html_status_tone(const json_t *exchange)
{
    return html_tone_of_status(status_of(exchange));
}

static const char *status_text(struct arena *arena, const json_t *exchange)
{
    if (exchange_is_command(exchange))
        return *field_text(exchange, "error") ? "failed" : "ran";
    return status_of(exchange) > 0 ? arena_printf(arena, "%.0f", status_of(exchange)) : "no response";
}

static const char *path_of(const json_t *exchange)
{
    const char *url = field_text(json_object_get(exchange, "request"), "url"), *host = strstr(url, "://");
    const char *path = host && !exchange_is_command(exchange) ? strchr(host + 3, '/') : NULL;

    return path ? path : url;
}

static void add_line(struct buffer *out, const json_t *exchange)
{
    struct arena *arena = out->arena;
    const char *label = field_text(exchange, *field_text(exchange, "label") ? "label" : "role");

    buffer_printf(out,
                  "<span class=\"number\">#%.0f</span> <code>%s %s</code> <span class=\"aside\">%s</span> "
                  "<b class=\"%s\">%s</b>",
                  field_number(exchange, "id"),
                  html_brief(arena, field_text(json_object_get(exchange, "request"), "method"), LONGEST_WORD),
                  html_brief(arena, path_of(exchange), LONGEST_PATH), html_brief(arena, label, LONGEST_WORD),
                  html_status_tone(exchange), status_text(arena, exchange));
}

static void add_message(struct buffer *out, const char *heading, const char *first_line,
                        const json_t *message)
{
    struct arena *arena = out->arena;
    const json_t *headers = json_object_get(message, "headers");

    buffer_printf(out, "<div><h4>%s</h4><pre><b>%s</b>", heading, first_line);
    for (size_t i = 0; i < json_array_size(headers); i++) {
        buffer_add_string(out, "\n<i>");
        buffer_add_string(out, html_field(arena, json_array_get(headers, i), "name"));
        buffer_add_string(out, ":</i> ");
        buffer_add_string(out, html_field(arena, json_array_get(headers, i), "value"));
    }
    if (*field_text(message, "body"))
        buffer_printf(out, "\n\n%s", html_lines(arena, field_text(message, "body")));
    buffer_add_string(out, "</pre>");
    if (json_is_true(json_object_get(message, "truncated")))
        buffer_printf(out, "<p class=\"message\">The body is cut. It had %.0f bytes.</p>",
                      field_number(message, "size"));
    buffer_add_string(out, "</div>\n");
}

static const char *timing(struct arena *arena, const json_t *exchange)
{
    double started = field_number(exchange, "started_ms"), finished = field_number(exchange, "finished_ms");

    if (!json_is_number(json_object_get(exchange, "finished_ms")))
        return "";
    return arena_printf(arena, " <span class=\"aside\">after %s</span>",
                        html_duration(arena, finished - started));
}

static void add_exchange(struct buffer *out, const struct indexed_exchange *indexed, bool is_open)
{
    struct arena *arena = out->arena;
    const json_t *exchange = indexed->json, *request = json_object_get(exchange, "request");
    const char *error = html_field(arena, exchange, "error");
    bool is_arrival = field_is(exchange, "role", "arrival");

    buffer_printf(out, "<details class=\"exchange\"%s><summary>", is_open ? " open" : "");
    add_line(out, exchange);
    buffer_printf(out, "</summary>\n<div class=\"wire\" id=\"x%zu\">\n", indexed->number);
    add_message(
        out, is_arrival ? "Request to kontrak" : "Request",
        arena_printf(arena, "%s %s", html_field(arena, request, "method"), html_field(arena, request, "url")),
        request);
    add_message(
        out,
        arena_printf(arena, "%s%s", is_arrival ? "kontrak's response" : "Response", timing(arena, exchange)),
        arena_printf(arena, "%s%s%s", status_text(arena, exchange), *error ? ": " : "", error),
        json_object_get(exchange, "response"));
    if (*field_text(exchange, "curl"))
        buffer_printf(out,
                      "<div class=\"again\"><h4>Send it again</h4><button>Copy</button><pre>%s</pre></div>\n",
                      html_field(arena, exchange, "curl"));
    buffer_add_string(out, "</div></details>\n");
}

static void add_link(struct buffer *out, const struct indexed_exchange *exchange)
{
    buffer_printf(out, "<a class=\"exchange\" href=\"#x%zu\">", exchange->number);
    add_line(out, exchange->json);
    buffer_add_string(out, "</a>\n");
}

/* One link for the exchanges from `first` on that share a home. Returns how many they are. */
static size_t add_run_link(struct buffer *out, const struct indexed_check *check, size_t first)
{
    const struct indexed_exchange *exchange = check->evidence[first];
    size_t count = 1;

    while (first + count < check->evidence_count && check->evidence[first + count]->home == exchange->home)
        count++;
    buffer_printf(out,
                  "<a class=\"exchange\" href=\"#x%zu\"><span class=\"number\">#%.0f</span> "
                  "<span>%s, shown under %s</span></a>\n",
                  exchange->number, field_number(exchange->json, "id"),
                  count_text(out->arena, (double)count, "exchange"),
                  html_brief(out->arena, field_text(exchange->home->json, "id"), LONGEST_WORD));
    return count;
}

void html_exchanges(struct buffer *out, const struct indexed_check *check)
{
    size_t count = check->evidence_count;
    bool is_short = count <= MOST_UNFOLDED, is_finding = rank_is_finding(check->rank);

    if (count == 0)
        return;
    buffer_printf(out, "<details class=\"evidence%s\"%s><summary>%s</summary>\n",
                  is_finding ? " of-finding" : "", is_short ? " open" : "",
                  count_text(out->arena, (double)count, "exchange"));
    for (size_t i = 0; i < count; i++) {
        if (check->evidence[i]->home == check)
            add_exchange(out, check->evidence[i], is_finding && i == count - 1);
        else if (is_short)
            add_link(out, check->evidence[i]);
        else
            i += add_run_link(out, check, i) - 1;
    }
    buffer_add_string(out, "</details>\n");
}
