/* What verify prints: whose result it is, and all that its pass leaves out. */
#include "kontrak/reports/report.h"

#include "findings.h"
#include "page.h"

#include <stdint.h>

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

static const char *clause(struct arena *arena, const char *before, const json_t *object, const char *key)
{
    return *field_text(object, key) ? arena_printf(arena, "%s%s", before, field_text(object, key)) : "";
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
                                    clause(arena, " for ", check, "subject"),
                                    *waiver ? waiver : field_text(check, "message")));
    }
}

static const char *skip_key(struct arena *arena, const json_t *check)
{
    if (!field_is(check, "verdict", "skip"))
        return NULL;
    return *field_text(check, "missing") ? clause(arena, "the contract has no ", check, "missing")
                                         : field_text(check, "reason");
}

static void print_skips(struct page *page, const json_t *result)
{
    json_t *groups = checks_grouped(page->arena, json_object_get(result, "checks"), skip_key), *group;
    const char *cause;

    json_object_foreach (groups, cause, group)
        print_line(page, "skipped",
                   arena_printf(page->arena, "%s (%s)", checks_joined(page->arena, group, "id"), cause));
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

void report_certificate(FILE *out, const json_t *result, const char *key_id)
{
    struct page page = page_open(out);

    page_put(&page, STYLE_GOOD, "VERIFIED");
    page_tab(&page, VALUE_COLUMN);
    page_wrap(&page, STYLE_BOLD, "the holder of this key signed a result whose verdict is pass", SIZE_MAX);
    print_line(&page, "key", arena_printf(page.arena, "sha256:%s", key_id));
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
    print_skips(&page, result);
    print_attestations(&page, result);
    print_notes(&page, result);
    page_close(&page, out);
}
