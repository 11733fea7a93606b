/* The built-in checks, described: for list, for explain, and for the manual. */
#include "kontrak/reports/reference.h"

#include "page.h"
#include "result.h"

#include <stdint.h>
#include <string.h>

static const struct {
    const char *key, *label;
} parts[] = {{"does", "Does"}, {"why", "Why"}, {"needs", "Needs"}, {"fix", "Fix"}, {"answers", "Answers"}};

void reference_list(FILE *out, const json_t *checks)
{
    const json_t *check;
    size_t i;

    json_array_foreach (checks, i, check)
        fprintf(out, "%-28s %-7s %s\n", field_text(check, "id"), field_text(check, "level"),
                field_text(check, "title"));
}

void reference_explain(FILE *out, const json_t *check)
{
    enum { TEXT_COLUMN = 9 };
    struct page page = page_open(out);

    page_put(&page, STYLE_BOLD, field_text(check, "id"));
    page_tab(&page, 0);
    page_put(&page, STYLE_DIM, field_text(check, "level"));
    page_tab(&page, 0);
    page_wrap(&page, STYLE_PLAIN, field_text(check, "title"), SIZE_MAX);
    page_gap(&page);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        page_put(&page, STYLE_DIM, parts[i].label);
        page_tab(&page, TEXT_COLUMN);
        page_wrap(&page, STYLE_PLAIN, field_text(check, parts[i].key), SIZE_MAX);
    }
    page_gap(&page);
    page_close(&page, out);
}

void reference_markdown(FILE *out, const json_t *checks)
{
    const char *group = "";
    const json_t *check;
    size_t i;

    fputs("# The checks\n\n`kontrak list --markdown` makes this page from `scenarios/checks/`. `kontrak "
          "explain CHECK` also prints a\n"
          "check's YAML. A broken `must` fails the run, and a broken `should` warns.\n",
          out);
    json_array_foreach (checks, i, check) {
        const char *id = field_text(check, "id");
        size_t length = strcspn(id, ".");

        if (strncmp(group, id, length + 1) != 0)
            fprintf(out, "\n## %.*s\n", (int)length, id);
        group = id;
        fprintf(out, "\n### %s\n\n%s (`%s`).\n\n", id, field_text(check, "title"),
                field_text(check, "level"));
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            fprintf(out, "- **%s:** %s\n", parts[part].label, field_text(check, parts[part].key));
    }
}
