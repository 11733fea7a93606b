#include "judges.h"

static const struct {
    const char *name;
    int (*run)(struct judge_input *input);
} judges[] = {
    {"client", judge_client},
    {"downstream", judge_downstream},
    {"gaps", judge_gaps},
    {"deliveries", judge_deliveries},
    {"identity", judge_identity},
    {"same-response", judge_same_response},
    {"schema-lint", judge_schema_lint},
    {"states", judge_states},
    {"storm", judge_storm},
};

int judge_run(const struct value *judge, struct judge_input *input)
{
    for (size_t i = 0; i < COUNT_OF(judges); i++)
        if ((input->rule = value_get(judge, judges[i].name)))
            return judges[i].run(input);
    return finding_unsure(input->finding, "the check names no known judge");
}
