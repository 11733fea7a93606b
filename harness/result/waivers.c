#include "kontrak/result/waivers.h"

#include "kontrak/result/field.h"

#include <fnmatch.h>
#include <string.h>

static bool covers(const json_t *waiver, const json_t *check)
{
    return (field_is(check, "verdict", "fail") || field_is(check, "verdict", "warn") ||
            field_is(check, "verdict", "waived")) &&
           fnmatch(field_text(waiver, "check"), field_text(check, "id"), 0) == 0 &&
           (!json_object_get(waiver, "subject") || field_is(check, "subject", field_text(waiver, "subject")));
}

/* Dates of this form sort as text, and an RFC 3339 time starts with one. */
static bool has_expired(const json_t *waiver, const char *now)
{
    const char *until = field_text(waiver, "until");

    return *until && strncmp(until, now, strlen(until)) < 0;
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
        json_object_set_new(check, "verdict", json_string("waived"));
        if (!json_object_get(check, "waiver"))
            json_object_set_new(check, "waiver",
                                json_pack("{sO sO*}", "reason", json_object_get(waiver, "reason"), "until",
                                          json_object_get(waiver, "until")));
    }
    return status;
}

void waivers_apply(json_t *result)
{
    json_t *waiver;
    size_t i;

    json_array_foreach (json_object_get(result, "waivers"), i, waiver)
        json_object_set_new(waiver, "status",
                            json_string(has_expired(waiver, field_text(result, "started"))
                                            ? "expired"
                                            : apply(waiver, json_object_get(result, "checks"))));
}
