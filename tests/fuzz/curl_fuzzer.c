/* A curl command, and a file that it may name. A draft must be YAML, and an error must not show its line. */
#include "fuzzing.h"

#include "kontrak/contract/contract.h"
#include "kontrak/draft/curl.h"

#include <string.h>

void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    struct contract_text draft = {.path = "draft.yaml"};
    struct contract contract;
    struct curl_draft curl;
    struct error err = {0};

    (void)parts;
    if (!succeeded(arena, curl_draft_read(&curl, arena, "input.yaml", &err), &err)) {
        /* With a place, the line would be shown. */
        REQUIRE(!err.place.source);
        return;
    }
    draft.text = bytes_of(curl_draft_write(&curl, NULL));
    REQUIRE(!strchr(draft.text.data, '\033') && parsed(arena, draft.text));
    succeeded(arena, contract_load(&contract, arena, &(struct contract_sources){.first = &draft}, &err),
              &err);
}
