#include "cli.h"

#include "kontrak/draft/draft.h"
#include "kontrak/trial/trial.h"

#include <stdio.h>

/* Standard output has only the draft. */
static int try_request(struct observed *out, struct invocation *invocation, const struct curl_draft *curl)
{
    struct trial *trial;

    if (trial_new(&trial, invocation->arena, curl, &invocation->err) < 0)
        return -1;
    fputs(trial_plan(trial), stderr);

    int rc = trial_run(out, trial, &invocation->err);

    fputs(trial_left_behind(trial), stderr);
    if (rc == 0 && !out->is_proven)
        fputs("No probe was proven. The draft says why; write one before you run it.\n", stderr);
    if (rc == 0 && !curl->idempotency)
        fputs("The command sends no idempotency key, so the draft turns those checks off.\n", stderr);
    return rc;
}

static int draft_from_curl(const char **out, struct invocation *invocation, const char *path)
{
    bool tries = invocation->flags[FLAG_TRY];
    struct observed observed;
    struct curl_draft curl;

    if (curl_draft_read(&curl, invocation->arena, path, &invocation->err) < 0 ||
        (tries && try_request(&observed, invocation, &curl) < 0))
        return -1;
    *out = curl_draft_write(&curl, tries ? &observed : NULL);
    return 0;
}

int command_init(struct invocation *invocation)
{
    const char *openapi = flag_text(invocation, FLAG_OPENAPI), *curl = flag_text(invocation, FLAG_CURL);
    const struct value *names = invocation->flags[FLAG_OPERATION];
    const char *text = draft_starter();

    if (openapi && curl)
        return error_set(&invocation->err, "give --openapi or --curl, not both");
    if (names && !openapi)
        return error_set(&invocation->err, "--operation needs --openapi FILE");
    if (invocation->flags[FLAG_TRY] && !curl)
        return error_set(&invocation->err, "--try needs --curl FILE");
    if (openapi && draft_from_openapi(&text, invocation->arena, openapi, names, &invocation->err) < 0)
        return -1;
    if (curl && draft_from_curl(&text, invocation, curl) < 0)
        return -1;
    fputs(text, stdout);
    return 0;
}
