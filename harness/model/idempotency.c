#include "kontrak/model/idempotency.h"

bool operation_has_key(const struct value *operation)
{
    const struct value *key = value_at(operation, "idempotency.key");

    return key && !value_is_text(key, "none");
}

static bool are_errors(const struct value *statuses)
{
    FOR_ITEMS (status, statuses)
        if (!are_errors(status))
            return false;
    return statuses && (!value_is_scalar(statuses) || *statuses->text >= '4');
}

bool operation_refuses_duplicates(const struct value *operation)
{
    const struct value *replay = value_at(operation, "idempotency.replay");

    return are_errors(value_is(replay, VALUE_MAP) ? value_get(replay, "status") : replay);
}
