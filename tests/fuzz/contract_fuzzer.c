/* A contract, and a later layer or a schema file, as far as a dry run goes. */
#include "fuzzing.h"

#include "kontrak/engine/forecast.h"

void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    static const char *const paths[] = {"input.yaml", "other.yaml"};
    bool has_layer = bytes_contain(parts[1], bytes_of("kontrak:"));
    struct contract_sources sources = {.paths = paths, .path_count = has_layer ? 2 : 1};
    struct selection everything = {.allows_exec = true, .allows_storm = true};
    struct contract contract;
    struct plan plan;
    struct bytes printed;
    struct error err = {0};

    if (!succeeded(arena, contract_load(&contract, arena, &sources, &err), &err) ||
        !succeeded(arena, plan_make(&plan, arena, &contract, &everything, &err), &err))
        return;
    forecast_make(arena, &plan);
    if (succeeded(arena, contract_print(&printed, arena, &contract, &err), &err))
        REQUIRE(parsed(arena, printed));
}
