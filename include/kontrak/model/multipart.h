/* multipart/form-data, as in RFC 7578. */
#pragma once

#include "kontrak/model/exchange.h"

/* Sets the body and its Content-Type. `written` is the contract's `multipart`, and `filled` the same filled
 * in and edited. The same parts give the same bytes, unless the boundary is to be another. */
int multipart_write(struct exchange *exchange, const struct value *written, const struct value *filled,
                    bool has_other_boundary, struct error *err);
