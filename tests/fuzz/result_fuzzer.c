/* One or two saved results, merged, held to a third as their baseline, and put through every renderer. */
#include "fuzzing.h"

#include "../../reports/formats.h"
#include "kontrak/reports/report.h"
#include "kontrak/result/baseline.h"
#include "kontrak/result/field.h"
#include "kontrak/result/merge.h"
#include "kontrak/result/stored.h"
#include "kontrak/result/verdict.h"

#include <stdlib.h>
#include <string.h>

static struct bytes rendered(struct arena *arena, void (*render)(struct buffer *, const json_t *),
                             const json_t *result)
{
    struct buffer out = buffer_new(arena);

    render(&out, result);
    REQUIRE(strlen(out.data) == out.length && !strchr(out.data, '\033'));
    return buffer_bytes(&out);
}

static void check_printed(const json_t *result)
{
    char *text;
    size_t length, i;
    FILE *out = must_have(open_memstream(&text, &length));
    const json_t *exchange;

    report_terminal(out, result, false);
    report_terminal(out, result, true);
    report_certificate(out, &(struct certificate){.result = result, .key_id = "00"});
    json_array_foreach (json_object_get(result, "exchanges"), i, exchange)
        report_exchange(out, exchange);
    fclose(out);
    REQUIRE(!memchr(text, '\033', length));
    free(text);
}

static void check_files(struct arena *arena, const json_t *result)
{
    struct source saved = {"saved.json", rendered(arena, render_json, result)};
    struct source har = {"saved.har", rendered(arena, render_har, result)};
    struct error err;
    json_t *again;

    REQUIRE(stored_result(&again, arena, &saved, &err) == 0);
    REQUIRE(verdict_exit_status(again) == verdict_exit_status(result));
    REQUIRE(stored_parse(&again, arena, &har, &err) == 0);
    REQUIRE(!bytes_contain(rendered(arena, render_html, result), bytes_of("<evil")));
    REQUIRE(!bytes_contain(rendered(arena, render_junit, result), bytes_of("<evil")));
    rendered(arena, render_markdown, result);
}

static void check_baseline(struct arena *arena, json_t *result, struct bytes text)
{
    struct source file = {"baseline.json", text};
    struct error err = {0};
    json_t *earlier, *check, *finding;
    size_t i, j;

    if (!succeeded(arena, stored_result(&earlier, arena, &file, &err), &err))
        return;
    baseline_apply(result, baseline_from_result(arena, earlier));
    json_array_foreach (json_object_get(result, "checks"), i, check) {
        if (!field_is(check, "baseline", "known"))
            continue;
        REQUIRE(!json_object_get(check, "search"));
        json_array_foreach (json_object_get(check, "findings"), j, finding)
            REQUIRE(!field_is(finding, "baseline", "new") && !json_object_get(finding, "new_symptoms"));
    }
}

void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    struct named_result results[] = {{.name = "one.json"}, {.name = "two.json"}};
    size_t count = parts[1].length > 0 ? 2 : 1;
    struct error err = {0};
    json_t *merged;

    for (size_t i = 0; i < count; i++) {
        struct source file = {results[i].name, parts[i]};

        if (!succeeded(arena, stored_result(&results[i].result, arena, &file, &err), &err))
            return;
    }
    if (!succeeded(arena, results_merge(&merged, results, count, &err), &err))
        return;
    check_baseline(arena, merged, parts[2]);
    check_printed(merged);
    check_files(arena, merged);
    json_decref(merged);
}
