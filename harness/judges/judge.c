#include "judges.h"

static const struct {
    const char *name;
    int (*run)(struct hearing *hearing);
} judges[] = {
    {"client", judge_client},           {"gaps", judge_gaps},
    {"deliveries", judge_deliveries},   {"identity", judge_identity},
    {"same-answer", judge_same_answer}, {"schema-lint", judge_schema_lint},
    {"states", judge_states},           {"storm", judge_storm},
};

int judge_run(const struct value *judge, struct hearing *hearing)
{
    for (size_t i = 0; i < COUNT_OF(judges); i++)
        if ((hearing->rule = value_get(judge, judges[i].name)))
            return judges[i].run(hearing);
    return finding_unsure(hearing->finding, "the check names no known judge");
}
