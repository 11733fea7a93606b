/* What the body of a resource shows of the requests that made and changed it. Members go by their names, at
 * any depth, since a response often wraps or nests what was sent. */
#pragma once

#include "kontrak/model/history.h"

/* Whether `tree` has a member of that name, with the text of that value. */
bool tree_has_member(const struct value *tree, const struct member *member);

enum sight {
    SIGHT_NOTHING,
    SIGHT_RESOURCE,
    SIGHT_NAMESAKE, /* the tenant's own resource, which has the same id */
};

/* What another tenant's read shows, given the request that `made` the resource and the owner's read. */
enum sight tenant_sight(const struct move *foreign, const struct move *made, struct exchange *own);
