/* The HTML report: one page that loads nothing. This file has its frame, the filter and the checklists. */
#include "formats.h"

#include "html_parts.h"
#include "html_text.h"
#include "kontrak/base/embedded.h"
#include "kontrak/base/encoding.h"
#include "result.h"

#include <openssl/sha.h>
#include <string.h>

/* An item belongs to the first whose prefix its id has. */
static const struct checklist {
    const char *prefix, *heading;
} checklists[] = {
    {"contract-", "Contract checklist"},
    {"release-", "Release checklist"},
    {"", "Other items"},
};

static const char *policy_hash(struct arena *arena, const struct embedded_file *file)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];

    SHA256((const unsigned char *)file->text, file->length, digest);
    return base64_encode(arena, (struct bytes){(const char *)digest, sizeof digest});
}

static void add_head(struct buffer *out, const json_t *result, const struct embedded_file *style,
                     const struct embedded_file *script)
{
    const char *name = html_field(out->arena, result, "name");

    buffer_printf(out,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "style-src 'sha256-%s'; script-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>%s%s%s · kontrak</title>\n<style>%s</style>\n</head>\n",
                  policy_hash(out->arena, style), policy_hash(out->arena, script), name, *name ? ": " : "",
                  verdict_of(result), style->text);
}

static void add_filter(struct buffer *out, const struct index *index)
{
    if (index->check_count == 0)
        return;
    buffer_printf(
        out,
        "<fieldset class=\"filter\"><legend>Show</legend>\n"
        "<label><input type=\"radio\" name=\"only\" id=\"only-all\" checked>all <b>%zu</b></label>\n",
        index->check_count);
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        if (index->ranks.counts[rank])
            buffer_printf(out,
                          "<label class=\"%s\"><input type=\"radio\" name=\"only\" id=\"only-%s\">"
                          "%s <b>%zu</b></label>\n",
                          rank_words[rank].verdict, rank_words[rank].verdict, rank_words[rank].counted,
                          index->ranks.counts[rank]);
    buffer_add_string(out, "</fieldset>\n");
}

static const char *status_of(const json_t *item)
{
    static const char *const statuses[] = {"pass", "fail", "partial", "attested"};

    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (field_is(item, "status", statuses[i]))
            return statuses[i];
    return "untested";
}

static void add_attestation(struct buffer *out, const json_t *attestation)
{
    buffer_add_string(out, "<dl class=\"facts attestation\">\n");
    html_fact(out, "Attested by", html_field(out->arena, attestation, "by"));
    html_fact(out, "Date", html_field(out->arena, attestation, "date"));
    html_fact(out, "Evidence", html_field(out->arena, attestation, "evidence"));
    html_fact(out, "Basis", "The contract says so. kontrak did not test this claim.");
    buffer_add_string(out, "</dl>\n");
}

static const char *item_line(struct arena *arena, const struct indexed_item *item)
{
    const char *status = status_of(item->json);

    return arena_printf(arena,
                        "<span class=\"badge %s\">%s</span> <span class=\"name\">%s <code>%s</code></span> "
                        "<span class=\"aside\">%s</span>",
                        status, status, html_field(arena, item->json, "title"),
                        html_field(arena, item->json, "id"), ranks_text(arena, &item->ranks));
}

static void add_item(struct buffer *out, const struct indexed_item *item)
{
    const json_t *attestation = json_object_get(item->json, "attestation");

    buffer_printf(out, "<details class=\"item %s\"><summary>%s</summary>\n<div class=\"inside\">\n",
                  ranks_classes(out->arena, &item->ranks), item_line(out->arena, item));
    if (json_is_object(attestation))
        add_attestation(out, attestation);
    else if (item->count == 0)
        buffer_add_string(out, "<p class=\"empty\">No check answers this. "
                               "The contract can vouch for it under <code>attestations</code>.</p>\n");
    html_item_checks(out, item);
    buffer_add_string(out, "</div></details>\n");
}

/* On paper every item is open, so the checklists need a page of their own to be taken in at a glance. */
static void add_overview(struct buffer *out, const struct index *index)
{
    if (index->item_count == 0)
        return;
    buffer_add_string(out, "<section class=\"overview\"><h2>The checklists</h2>\n");
    for (size_t i = 0; i < index->item_count; i++)
        buffer_printf(out, "<div class=\"row\">%s</div>\n", item_line(out->arena, &index->items[i]));
    buffer_add_string(out, "</section>\n");
}

static const struct checklist *checklist_of(const struct indexed_item *item)
{
    const struct checklist *checklist = checklists;

    while (strncmp(field_text(item->json, "id"), checklist->prefix, strlen(checklist->prefix)) != 0)
        checklist++;
    return checklist;
}

static void open_section(struct buffer *out, const struct ranks *ranks, const char *heading,
                         const char *aside)
{
    buffer_printf(out,
                  "<section class=\"%s\"><h2>%s <span class=\"aside\">%s</span></h2>\n<div class=\"card\">\n",
                  ranks_classes(out->arena, ranks), heading, aside);
}

static void add_checklist(struct buffer *out, const struct index *index, const struct checklist *checklist)
{
    struct ranks ranks = {0};
    size_t count = 0, passed = 0, attested = 0;

    for (size_t i = 0; i < index->item_count; i++) {
        if (checklist_of(&index->items[i]) != checklist)
            continue;
        ranks_add(&ranks, &index->items[i].ranks);
        count++;
        passed += field_is(index->items[i].json, "status", "pass");
        attested += field_is(index->items[i].json, "status", "attested");
    }
    if (count == 0)
        return;
    open_section(out, &ranks, checklist->heading,
                 arena_printf(out->arena, "%zu of %zu pass%s", passed, count,
                              attested ? arena_printf(out->arena, ", %zu attested", attested) : ""));
    for (size_t i = 0; i < index->item_count; i++)
        if (checklist_of(&index->items[i]) == checklist)
            add_item(out, &index->items[i]);
    buffer_add_string(out, "</div></section>\n");
}

static void add_unlisted(struct buffer *out, const struct indexed_item *unlisted)
{
    if (unlisted->count == 0)
        return;
    open_section(out, &unlisted->ranks, "Checks outside the checklists",
                 ranks_text(out->arena, &unlisted->ranks));
    html_item_checks(out, unlisted);
    buffer_add_string(out, "</div></section>\n");
}

static void add_waiver(struct buffer *out, const json_t *waiver)
{
    struct arena *arena = out->arena;
    const char *tone = field_is(waiver, "status", "used")      ? "waived"
                       : field_is(waiver, "status", "expired") ? "warn"
                                                               : "skip";

    buffer_printf(
        out,
        "<div class=\"row\"><span class=\"badge %s\">%s</span> <span class=\"name\">%s "
        "<code>%s</code> <span class=\"message\">%s</span></span> <span class=\"aside\">%s%s</span></div>\n",
        tone, html_field(arena, waiver, "status"), html_field(arena, waiver, "check"),
        html_field(arena, waiver, "subject"), html_field(arena, waiver, "reason"),
        *field_text(waiver, "until") ? "until " : "", html_field(arena, waiver, "until"));
}

static void add_waivers(struct buffer *out, const json_t *waivers)
{
    if (json_array_size(waivers) == 0)
        return;
    buffer_add_string(out, "<section id=\"waivers\"><h2>Waivers</h2>\n<div class=\"card\">\n");
    for (size_t i = 0; i < json_array_size(waivers); i++)
        add_waiver(out, json_array_get(waivers, i));
    buffer_add_string(out, "</div></section>\n");
}

void render_html(struct buffer *out, const json_t *result)
{
    const struct embedded_file *style = embedded_find("reports/assets/report.css"),
                               *script = embedded_find("reports/assets/report.js");
    const struct index *index = index_result(out->arena, result);

    add_head(out, result, style, script);
    buffer_add_string(out, "<body>\n");
    html_summary(out, index);
    buffer_add_string(out, "<main>\n");
    add_overview(out, index);
    add_filter(out, index);
    for (size_t i = 0; i < COUNT_OF(checklists); i++)
        add_checklist(out, index, &checklists[i]);
    add_unlisted(out, &index->unlisted);
    add_waivers(out, json_object_get(result, "waivers"));
    buffer_printf(out,
                  "</main>\n<footer>Counts are of results: one for each check and subject. Secrets read "
                  "<code>[redacted]</code>; put them back before you run a <code>curl</code> line.</footer>\n"
                  "<script>%s</script>\n</body>\n</html>\n",
                  script->text);
}
