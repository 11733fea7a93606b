#include "cli.h"

#include "kontrak/data/json.h"
#include "kontrak/script/script.h"
#include "kontrak/steps/kinds.h"

#include <stdio.h>

int command_schema(struct invocation *invocation)
{
    struct buffer text = buffer_new(invocation->arena);
    const struct value *schema;

    if (contract_editor_schema(&schema, invocation->arena, step_shapes(invocation->arena, step_kinds),
                               &invocation->err) < 0)
        return -1;
    json_write(&text, schema, JSON_STYLE_INDENTED);
    puts(text.data);
    return 0;
}
