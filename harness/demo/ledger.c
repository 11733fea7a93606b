/* How many times each thing took effect. Deleting a payment does not undo its entry. */
#include "parts.h"

static const char *account_of(const struct call *call, const char *kind, const char *reference)
{
    return arena_printf(call->arena, "%d %s %s", (int)call->tenant, kind, reference);
}

static json_int_t count_of(const struct call *call, const char *account)
{
    return json_integer_value(json_object_get(call->demo->ledger, account));
}

void demo_book(const struct call *call, const char *kind, const char *reference)
{
    const char *account = account_of(call, kind, reference);

    table_put(call->demo->ledger, account, json_integer(count_of(call, account) + 1));
}

struct response demo_read_ledger(struct call *call)
{
    json_int_t count = count_of(call, account_of(call, call->parameters[0], call->parameters[1]));

    return (struct response){.status = 200, .body = json_pack("{s:I}", "count", count)};
}
