/* tenants: no response labelled "foreign" shows what the owner's, labelled "own", does. */
#include "judges.h"

/* Tenants may count their ids apart, so the intent's `ref` decides wherever the owner is shown it. */
int judge_tenants(struct judge_input *input)
{
    const struct move *made = history_find(input->history, "first");
    const struct move *own = history_find(input->history, "own");

    if (!made || !own || !history_find(input->history, "foreign"))
        return finding_unsure(input->finding, "there are no two responses to compare");
    bool goes_by_ref = bytes_contain(own->exchange->response.body, bytes_of(made->ref));

    FOR_EVIDENCE (move, input->history) {
        struct bytes body = move->exchange->response.body;
        bool is_alike = move->is_admitted && (bytes_equal(body, own->exchange->response.body) ||
                                              (made->id && value_has_text(move->id, made->id)));

        if (!move_is_named(move, "foreign") ||
            !(goes_by_ref ? bytes_contain(body, bytes_of(made->ref)) : is_alike))
            continue;
        finding_cite(input->finding, move->exchange);
        finding_compare(input->finding, "a refusal",
                        arena_printf(input->finding->arena, "%d, with the resource", move->exchange->status));
        return finding_fail(input->finding, "another tenant read the resource");
    }
    return 0;
}
