#include "kontrak/result/waivers.h"

#include "kontrak/result/field.h"
#include "kontrak/result/verdict.h"

#include <fnmatch.h>
#include <string.h>

static bool covers(const json_t *waiver, const json_t *check)
{
    return verdict_is_broken(check) &&
           fnmatch(field_text(waiver, "check"), field_text(check, "id"), 0) == 0 &&
           (!json_object_get(waiver, "subject") || field_is(check, "subject", field_text(waiver, "subject")));
}

/* Dates of this form sort as text, and an RFC 3339 time starts with one. */
bool waiver_has_expired(const json_t *waiver, const char *now)
{
    const char *until = field_text(waiver, "until");

    return *until && strncmp(until, now, strlen(until)) < 0;
}

void waiver_grant(json_t *check, const json_t *waiver)
{
    if (field_is(check, "verdict", "waived"))
        return;
    json_object_set(check, "waived_from", json_object_get(check, "verdict"));
    json_object_set_new(check, "verdict", json_string("waived"));
    json_object_set_new(check, "waiver",
                        json_pack("{sO sO*}", "reason", json_object_get(waiver, "reason"), "until",
                                  json_object_get(waiver, "until")));
}

static const char *apply(const json_t *waiver, json_t *checks)
{
    const char *status = "unused";
    json_t *check;
    size_t i;

    json_array_foreach (checks, i, check) {
        if (!covers(waiver, check))
            continue;
        status = "used";
        waiver_grant(check, waiver);
    }
    return status;
}

void waivers_apply(json_t *result)
{
    json_t *waiver;
    size_t i;

    json_array_foreach (json_object_get(result, "waivers"), i, waiver)
        json_object_set_new(waiver, "status",
                            json_string(waiver_has_expired(waiver, field_text(result, "started"))
                                            ? "expired"
                                            : apply(waiver, json_object_get(result, "checks"))));
}
