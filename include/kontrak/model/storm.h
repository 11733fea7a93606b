/* Counting the responses to a storm. The step that sends it and its judge go by the same figures. */
#pragma once

#include "kontrak/model/history.h"

struct census {
    size_t sent, admitted, limited;
    double began, ended, last_admitted;
    struct exchange *stray; /* neither admitted nor limited */
};

/* The label of the one request that follows a wait for Retry-After. */
#define STORM_COMEBACK "comeback"

bool storm_is_limited(const struct move *move, const struct value *contract);
struct census storm_count(const struct history *history, const char *label, const struct value *contract);

enum quota_fit {
    QUOTA_KEPT,
    QUOTA_UNDER,    /* under half of the limit was admitted */
    QUOTA_OVER,     /* as may happen across the edge of a window */
    QUOTA_FAR_OVER, /* as no edge explains */
};

struct quota_use {
    size_t admitted, allowed;
    enum quota_fit fit;
};

/* A comeback in the window before the storm has used up some of the limit, and counts as admitted. */
struct quota_use storm_quota(const struct history *history, const char *label, const struct value *contract);

enum bypass { BYPASS_NONE, BYPASS_UNCLEAR, BYPASS_FOUND };

/* From the requests labelled "disguised", the "plain" ones between them, and those "after". */
enum bypass storm_bypass(const struct history *history, const struct value *contract);
