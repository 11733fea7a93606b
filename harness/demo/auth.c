/* Bearer tokens. They are no secret: the demo holds nothing real, and listens only on loopback. */
#include "parts.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *token;
    enum tenant tenant;
} grants[] = {
    {"demo-token-main-7f3a9c", TENANT_MAIN},
    {"demo-token-other-52be81", TENANT_OTHER},
};

bool demo_authenticate(struct call *call)
{
    static const char scheme[] = "Bearer ";
    const char *header = demo_header(call, "Authorization");

    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(grants); i++) {
        if (strcmp(header + strlen(scheme), grants[i].token) == 0) {
            call->tenant = grants[i].tenant;
            return true;
        }
    }
    return false;
}
