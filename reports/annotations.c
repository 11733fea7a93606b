#include "annotations.h"

#include "findings.h"
#include "text.h"

#include <string.h>

enum { LONGEST_TITLE = 200, LONGEST_DETAIL = 500, LONGEST_PATH = 4096 };

/* text_excerpt leaves no line break, so these are all that the runner would read as more than text. */
static const char in_data[] = "%", in_property[] = "%:,";

static void add_escaped(struct buffer *out, const char *text, size_t max_length, const char *special)
{
    for (const char *at = text_excerpt(out->arena, text, max_length); *at; at++) {
        if (strchr(special, *at))
            buffer_printf(out, "%%%02X", (unsigned)*at);
        else
            buffer_add_char(out, *at);
    }
}

static void add_place(struct buffer *out, const json_t *source)
{
    const char *file = field_text(source, "file");
    double line = field_number(source, "line");

    /* GitHub compares it with the paths of the repository. */
    while (strncmp(file, "./", 2) == 0)
        file += 1 + strspn(file + 1, "/");
    if (!*file)
        return;
    buffer_add_string(out, "file=");
    add_escaped(out, file, LONGEST_PATH, in_property);
    if (line >= 1)
        buffer_printf(out, ",line=%.0f", line);
    buffer_add_char(out, ',');
}

static void add_annotation(struct buffer *out, const json_t *result, const json_t *finding)
{
    struct arena *arena = out->arena;
    const json_t *check = json_array_get(finding, 0);
    const char *subjects = checks_joined(arena, finding, "subject"), *separator = "";
    bool fails = field_is(check, "verdict", "fail") ||
                 (field_is(check, "verdict", "warn") && json_is_true(json_object_get(result, "strict")));

    buffer_add_string(out, fails ? "::error " : "::warning ");
    add_place(out, json_object_get(check, "source"));
    buffer_add_string(out, "title=");
    add_escaped(out,
                arena_printf(arena, *subjects ? "%s %s (%s)" : "%s %s%s", finding_label(check),
                             finding_name(arena, finding), subjects),
                LONGEST_TITLE, in_property);
    buffer_add_string(out, "::");
    for (const struct detail *detail = finding_details(arena, result, finding, MOST_CASES_NAMED);
         detail->label; detail++) {
        buffer_printf(out, "%s%s%s", separator, detail->label, *detail->label ? ": " : "");
        add_escaped(out, detail->text, detail->kind == DETAIL_TO_PASTE ? LONGEST_PATH : LONGEST_DETAIL,
                    in_data);
        separator = "%0A";
    }
    buffer_printf(out, "%s\n", *separator ? "" : verdict_of(check));
}

void render_annotations(struct buffer *out, const json_t *result)
{
    const json_t *findings = result_findings(out->arena, result);
    const char *missing = missing_shards_text(out->arena, result);

    if (*missing)
        buffer_printf(out, "::warning title=INCONCLUSIVE::%s\n", missing);
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!field_is(json_array_get(json_array_get(findings, i), 0), "verdict", "waived"))
            add_annotation(out, result, json_array_get(findings, i));
}
