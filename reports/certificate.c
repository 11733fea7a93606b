/* What verify prints: whose result it is, and all that its pass leaves out. */
#include "kontrak/reports/report.h"

#include "findings.h"
#include "page.h"

#include <stdint.h>
#include <string.h>

enum { VALUE_COLUMN = 14 };

/* Nothing is cut, since what is left out of a certificate is what its reader must know. */
static void print_line(struct page *page, const char *label, const char *text)
{
    if (!*text)
        return;
    page_put(page, STYLE_DIM, label);
    page_tab(page, VALUE_COLUMN);
    page_wrap(page, STYLE_PLAIN, text, SIZE_MAX);
}

static void print_checks(struct page *page, const json_t *result, const char *verdict, const char *label)
{
    struct arena *arena = page->arena;
    const json_t *check;
    size_t i;

    json_array_foreach (json_object_get(result, "checks"), i, check) {
        const char *waiver = waiver_text(arena, check);

        if (field_is(check, "verdict", verdict))
            print_line(page, label,
                       arena_printf(arena, "%s%s: %s", field_text(check, "id"),
                                    prefixed(arena, " for ", field_text(check, "subject")),
                                    *waiver ? waiver : field_text(check, "message")));
    }
}

/* The ids of some of the result's checks. Where they are all of a group, its glob stands for them. */
static const char *by_group(struct arena *arena, const json_t *all_groups, const json_t *checks)
{
    json_t *groups = checks_grouped(arena, checks, check_group), *group;
    struct buffer text = buffer_new(arena);
    const char *name;

    json_object_foreach (groups, name, group) {
        const char *ids = checks_joined(arena, group, "id");
        bool is_whole = json_array_size(group) == json_array_size(json_object_get(all_groups, name));

        if (is_whole && strchr(ids, ','))
            ids = arena_printf(arena, "%s.*", name);
        add_clause(&text, ", ", ids);
    }
    return text.data;
}

static void print_skips(struct page *page, const json_t *result)
{
    struct arena *arena = page->arena;
    const json_t *all_groups = checks_grouped(arena, json_object_get(result, "checks"), check_group);
    json_t *skips = result_skips(arena, result), *checks;
    const char *cause;

    json_object_foreach (skips, cause, checks)
        print_line(page, "skipped",
                   arena_printf(arena, "%s (%s)", by_group(arena, all_groups, checks), cause));
}

static void print_attestations(struct page *page, const json_t *result)
{
    const json_t *item;
    size_t i;

    json_array_foreach (json_object_get(result, "checklist"), i, item)
        if (field_is(item, "status", "attested"))
            print_line(page, field_text(item, "id"), attestation_text(page->arena, item));
}

static void print_notes(struct page *page, const json_t *result)
{
    const json_t *note;
    size_t i;

    json_array_foreach (json_object_get(result, "notes"), i, note)
        print_line(page, "note", json_is_string(note) ? json_string_value(note) : "");
}

static void print_heading(struct page *page, enum style style, const char *label, const char *text)
{
    page_put(page, style, label);
    page_tab(page, VALUE_COLUMN);
    page_wrap(page, STYLE_BOLD, text, SIZE_MAX);
}

static void print_weaknesses(struct page *page, json_t *weaknesses)
{
    struct buffer counts = buffer_new(page->arena);
    const json_t *checks;
    const char *kind;

    json_object_foreach (weaknesses, kind, checks)
        if (json_array_size(checks) > 0)
            buffer_printf(&counts, "%s%s %s", counts.length ? ", " : "",
                          count_text(page->arena, (double)json_array_size(checks), "check"), kind);
    if (counts.length > 0)
        print_heading(page, STYLE_DOUBTFUL, "WEAKENED", counts.data);
    else
        print_line(page, "weakened", "no check was deselected, waived, lowered or judged on responses alone");
}

static void print_decision(struct page *page, const struct certificate *certificate)
{
    if (json_array_size(certificate->causes) > 0)
        print_heading(page, STYLE_BAD, "REFUSED",
                      "the signature is good, but the result is not what was asked for");
    else if (certificate->has_policy)
        print_heading(page, STYLE_GOOD, "VERIFIED",
                      "the holder of this key signed a result that meets the policy");
    else
        print_heading(page, STYLE_GOOD, "VERIFIED",
                      "the holder of this key signed a result whose verdict is pass");
}

static void print_weakened(struct page *page, const char *label, const json_t *weaknesses, const char *kind)
{
    print_line(page, label, checks_joined(page->arena, json_object_get(weaknesses, kind), "id"));
}

void report_certificate(FILE *out, const struct certificate *certificate)
{
    const json_t *result = certificate->result;
    struct page page = page_open(out);

    print_weaknesses(&page, certificate->weaknesses);
    print_decision(&page, certificate);
    print_line(&page, "key", arena_printf(page.arena, "sha256:%s", certificate->key_id));
    print_line(&page, "name", field_text(result, "name"));
    print_line(&page, "target", field_text(result, "target"));
    print_line(&page, "started", field_text(result, "started"));
    print_line(&page, "kontrak", field_text(result, "version"));
    print_line(&page, "contract", field_text(result, "contract_digest"));
    print_line(&page, "passed",
               arena_printf(page.arena, "%zu of %zu checks", result_count(result, "pass"),
                            json_array_size(json_object_get(result, "checks"))));
    print_checks(&page, result, "warn", "warned");
    print_checks(&page, result, "inconclusive", "inconclusive");
    print_checks(&page, result, "waived", "waived");
    print_weakened(&page, "lowered", certificate->weaknesses, "lowered");
    print_weakened(&page, "no probe", certificate->weaknesses, "judged on responses alone");
    print_skips(&page, result);
    print_attestations(&page, result);
    print_notes(&page, result);
    page_close(&page, out);
}

void report_refusal(FILE *out, const json_t *causes)
{
    struct page page = page_open(out);
    const json_t *cause;
    size_t i;

    json_array_foreach (causes, i, cause)
        print_line(&page, "refused", json_string_value(cause));
    page_close(&page, out);
}
