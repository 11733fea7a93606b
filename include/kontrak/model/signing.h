/* A composed request, as the signers of harness/sign take it. */
#pragma once

#include "kontrak/model/exchange.h"

/* A map of strings, with the names in lower case. */
struct value *exchange_headers_to_sign(const struct exchange *exchange);

/* `section` is an `aws_sigv4` with its templates filled in. */
void exchange_sign_for_aws(struct exchange *exchange, const struct value *section, double unix_time);
