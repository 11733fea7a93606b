#include "cli.h"

#include "kontrak/base/random.h"
#include "kontrak/data/yaml.h"
#include "kontrak/explore/search.h"
#include "kontrak/reports/report.h"

#include <stdlib.h>
#include <string.h>

/* A seed with more would not survive as a number in JSON. */
enum { USUAL_SECONDS = 30, MOST_SEED_DIGITS = 15, RANDOM_SEEDS = 1000000000 };

static int check_save(struct invocation *invocation, const char *path)
{
    FOR_ITEMS (report, invocation->flags[FLAG_REPORT])
        if (cli_is_same_file(path, report->text))
            return error_set(&invocation->err, "--save and --report both name %s", path);
    return report_check_plain(path, &invocation->err);
}

static int read_flags(struct search *search, struct invocation *invocation)
{
    const char *duration = flag_text(invocation, FLAG_FOR), *seed = flag_text(invocation, FLAG_SEED);

    *search = (struct search){USUAL_SECONDS, random_below(RANDOM_SEEDS),
                              .saves_to = flag_text(invocation, FLAG_SAVE)};
    if (duration && (!duration_parse(&search->seconds, duration) || search->seconds <= 0))
        return error_set(&invocation->err, "--for takes a duration above 0, such as 30s or 10m");
    if (seed && (!*seed || seed[strspn(seed, "0123456789")] || strlen(seed) > MOST_SEED_DIGITS))
        return error_set(&invocation->err, "--seed takes a whole number of up to %d digits",
                         MOST_SEED_DIGITS);
    if (seed)
        search->seed = strtoull(seed, NULL, 10);
    return search->saves_to ? check_save(invocation, search->saves_to) : 0;
}

static int save(struct invocation *invocation, const struct search *search)
{
    struct arena *arena = invocation->arena;
    struct value *file = value_map(arena);
    struct buffer text = buffer_new(arena);
    struct bytes yaml;

    value_set(arena, file, "kontrak", value_integer(arena, 1));
    value_set(arena, file, "checks", search->checks);
    if (yaml_write(&yaml, arena, file, &invocation->err) < 0)
        return -1;
    buffer_printf(
        &text, "# Found by kontrak explore --seed %llu. Name this file after the contract's to run it.\n%s",
        (unsigned long long)search->seed, yaml.data);
    return report_write_plain(search->saves_to, buffer_bytes(&text), &invocation->err);
}

int cli_explore(struct invocation *invocation, const struct contract_text *first)
{
    struct search search;

    if (read_flags(&search, invocation) < 0)
        return -1;
    invocation->search = &search;

    int status = cli_audit(invocation, first);

    invocation->search = NULL;
    /* A search that found nothing leaves what an earlier one saved. */
    if (search.saves_to && value_count(search.checks) > 0 && save(invocation, &search) < 0)
        return -1;
    return status;
}

int command_explore(struct invocation *invocation)
{
    return cli_explore(invocation, NULL);
}
