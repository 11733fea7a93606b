/* What the text reports say of a result, so that they all say the same. */
#pragma once

#include "result.h"

/* Skipped though the contract requires it. One that is left to another shard does not count. */
bool check_is_required_skip(const json_t *check);
bool check_is_of_control(const json_t *check);

/* Such as "FAIL", or "REQUIRED" for a required skip. */
const char *finding_label(const json_t *check_or_result);
/* An array of findings, the worst first. Each is an array of the checks that have one cause. */
const json_t *result_findings(struct arena *arena, const json_t *result);
/* The check's id, or such as "3 checks". */
const char *finding_name(struct arena *arena, const json_t *finding);

enum detail_kind {
    DETAIL_PROSE,
    DETAIL_EXCERPT, /* of use even when cut short */
    DETAIL_TO_PASTE /* of use only whole, and on one line */
};

struct detail {
    const char *label, *text;
    enum detail_kind kind;
};

enum { MOST_CASES_NAMED = 10 };

/* The lines of a finding, none of them empty, up to one whose label is NULL. The message's label is "". */
const struct detail *finding_details(struct arena *arena, const json_t *result, const json_t *finding,
                                     size_t most_cases);
/* Those of them that list a check's broken cases, the new ones first. A lone case is not listed. */
const struct detail *case_details(struct arena *arena, const json_t *check, size_t most_cases);

/* An object with an array of checks for each id that passed. */
json_t *result_passes(struct arena *arena, const json_t *result);
/* The same for each cause of a skip, such as "add hooks.restart". Required skips are findings instead. */
json_t *result_skips(struct arena *arena, const json_t *result);
/* The ids in such a group, or only their number where the user chose to leave them out. */
const char *skips_text(struct arena *arena, const json_t *group);

/* Each of these four is "" when there is nothing to say. */
const char *waiver_text(struct arena *arena, const json_t *check);
const char *attestation_text(struct arena *arena, const json_t *item);
const char *shard_text(struct arena *arena, const json_t *result);
const char *missing_shards_text(struct arena *arena, const json_t *result);

/* Such as "4 passed, 1 failed; 312 requests in 4.21 s". It holds none of the result's own text. */
const char *result_summary(struct arena *arena, const json_t *result);
