#include "trial.h"

#include "kontrak/client/cleanup.h"
#include "kontrak/runtime/downstream.h"

/* A generous guess at one history's, so that a budget does not run out in the middle of many. */
enum { REQUESTS_OF_A_HISTORY = 60 };

static int compile(struct case_run *run, const struct search_ground *ground, const struct plot *plot)
{
    struct arena *arena = run->context.arena;
    const struct compiler *lent = ground->compiler;
    struct compiler *compiler = ARENA_NEW(arena, struct compiler);
    const struct value *check = history_check(arena, plot_steps(arena, plot));
    struct error err = {0};

    *compiler = (struct compiler){arena, lent->contract, lent->kinds, .signature = lent->signature};
    if (script_compile(&run->script, compiler, check, (struct subject){0}, false, &err) < 0)
        return finding_error(&run->context.finding, &err);
    run->plan = run->script->cases;
    return 0;
}

void trial_play(struct trial *out, const struct search_ground *ground, const struct plot *plot, size_t round,
                unsigned hasty)
{
    double began = clock_monotonic();
    struct case_run *run = &out->run;

    *out = (struct trial){
        .run = {case_context_new(ground->run), ground->common, .activity = &out->activity, .round = round}};
    run->leftovers = leftovers_new(run->context.arena);
    if (compile(run, ground, plot) < 0)
        return;
    out->journal = journal_attach(run, hasty);
    case_run_play(run);
    out->seconds = clock_monotonic() - began;
}

enum verdict trial_verdict(const struct trial *trial, enum rule rule)
{
    return trial->journal ? journal_ruling(trial->journal, rule)->verdict : VERDICT_INCONCLUSIVE;
}

static const struct exchange *decisive_of(const struct trial *trial, enum rule rule, enum verdict verdict)
{
    const struct ruling *ruling = trial->journal ? journal_ruling(trial->journal, rule) : NULL;

    return ruling && ruling->verdict == verdict ? ruling->decisive : NULL;
}

bool trial_rests_on_gateway(const struct trial *trial, enum rule rule)
{
    const struct exchange *decisive = decisive_of(trial, rule, VERDICT_FAIL);

    return decisive && exchange_is_gateway_error(decisive);
}

bool trial_has_timed_out(const struct trial *trial, enum rule rule)
{
    const struct exchange *decisive = decisive_of(trial, rule, VERDICT_INCONCLUSIVE);

    return decisive && decisive->has_timed_out;
}

void trial_report(struct finding *finding, const struct trial *trial, enum rule rule)
{
    struct finding own = finding_new(trial->run.context.arena);

    if (trial->journal)
        journal_report(&own, trial->journal, rule);
    else
        own = trial->run.context.finding;
    finding_turn_on_last(&own);
    FOR_EVIDENCE (move, &trial->run.history)
        finding_cite(&own, move->exchange);
    if (trial->journal && trial->run.actors[0])
        downstream_cite(&own, trial->run.actors[0]);
    if (finding->arena)
        arena_free(finding->arena);
    finding->arena = arena_new();
    finding_copy(finding, &own);
}

void trial_end(struct trial *trial)
{
    leftovers_remove_part(trial->run.context.run, trial->run.leftovers);
    arena_free(trial->run.context.arena);
}

bool trials_are_affordable(const struct run *run, size_t count)
{
    return run->sent + run->reserved + count * REQUESTS_OF_A_HISTORY <= run->limits.max_requests;
}
