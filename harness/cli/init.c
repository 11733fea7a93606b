#include "cli.h"

#include "kontrak/draft/draft.h"

#include <stdio.h>

int command_init(struct invocation *invocation)
{
    const char *path = flag_text(invocation, FLAG_OPENAPI), *text = draft_starter();
    const struct value *names = invocation->flags[FLAG_OPERATION];

    if (names && !path)
        return error_set(&invocation->err, "--operation needs --openapi FILE");
    if (path && draft_from_openapi(&text, invocation->arena, path, names, &invocation->err) < 0)
        return -1;
    fputs(text, stdout);
    return 0;
}
