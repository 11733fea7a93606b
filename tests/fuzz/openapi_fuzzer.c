/* An OpenAPI document, and another file that it may refer to. A draft must be a contract that loads. */
#include "fuzzing.h"

#include "kontrak/contract/contract.h"
#include "kontrak/draft/draft.h"

#include <stdio.h>
#include <string.h>

void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    struct contract_text draft = {.path = "draft.yaml"};
    struct contract contract;
    struct error err = {0};
    const char *text;

    (void)parts;
    if (!succeeded(arena, draft_from_openapi(&text, arena, "input.yaml", NULL, &err), &err))
        return;
    draft.text = bytes_of(text);
    REQUIRE(!strchr(text, '\033') && parsed(arena, draft.text));
    succeeded(arena, contract_load(&contract, arena, &(struct contract_sources){.first = &draft}, &err),
              &err);
}
