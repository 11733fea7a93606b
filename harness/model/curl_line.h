/* A request as a command that sends it again. */
#pragma once

#include "kontrak/model/exchange.h"

/* `request` is already redacted: quoting could hide a secret from redaction. */
const char *curl_line(struct arena *arena, const char *method, const char *url, const struct message *request,
                      bool has_body);
