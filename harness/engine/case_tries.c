#include "case_tries.h"
#include "no_probe.h"

#include "kontrak/client/identity.h"
#include "kontrak/explore/journal.h"
#include "kontrak/judges/judge.h"
#include "kontrak/runtime/claim.h"
#include "kontrak/runtime/downstream.h"
#include "kontrak/runtime/repeats.h"

struct tries {
    struct check_run *check;
    const struct script_case *the_case;
    size_t round;
    struct repeats *repeats;
    size_t count;
    bool has_sent_as_written; /* a write of a user's `send`, which a later try may trip over */
};

/* Two ids for one request need no probe, nor the rest of the case. */
static void look_for_proof(const struct value *judge, struct judge_input input)
{
    struct finding *finding = input.finding, proof = finding_new(finding->arena);

    input.finding = &proof;
    judge_run(judge, &input);
    if (proof.is_proven && !finding->is_past_ttl)
        *finding = proof;
}

void check_judge(const struct check_run *check, const struct history *history, struct finding *finding)
{
    const struct script *script = check->script;
    struct judge_input input = {.history = history,
                                .contract = check->runner->run->contract,
                                .retry = script->retry,
                                .section = script->subject.section,
                                .sender_signature = check->runner->run->sender_signature,
                                .target_skew = check->runner->run->base_skew.seconds,
                                .finding = finding};

    if (script->judge && finding->verdict == VERDICT_PASS)
        judge_run(script->judge, &input);
    else if (finding->verdict == VERDICT_INCONCLUSIVE &&
             value_is_text(value_get(script->judge, "identity"), "one"))
        look_for_proof(script->judge, input);
    history_doubt(history, finding);
    if (finding->verdict > VERDICT_PASS)
        finding_turn_on_last(finding);
    FOR_EVIDENCE (move, history)
        if (finding->evidence_count < MAX_EVIDENCE && finding->verdict != VERDICT_SKIP &&
            !input.has_chosen_evidence)
            finding_cite(finding, move->exchange);
}

/* The only other failure that is proven is a racer's 500. */
static bool shows_extra_effect(const struct finding *finding)
{
    const struct exchange *decisive = finding_decisive(finding);

    return finding->is_proven && !(decisive && decisive->status == 500);
}

void finding_name_case(struct finding *finding, const struct script_case *the_case, const char *symptom)
{
    const char *title = the_case ? the_case->title : NULL;

    if (finding->verdict == VERDICT_FAIL && finding->broken_count == 0) {
        finding_add_broken(finding, title ? title : "", finding->message);
        finding->broken->symptom = symptom;
        finding->broken->has_extra_effect = shows_extra_effect(finding);
    }
    if (finding->verdict == VERDICT_INCONCLUSIVE)
        finding_add_unjudged(finding, title ? title : "", finding->message);
    if (title && finding->verdict > VERDICT_PASS && !finding->probe_to_add)
        finding->message = arena_printf(finding->arena, "%s (%s)", finding->message, title);
}

static void doubt_loose_race(struct case_run *run)
{
    struct finding *finding = &run->context.finding;

    if (run->loose_race == 0 || finding->verdict != VERDICT_PASS)
        return;
    finding_set(finding, VERDICT_INCONCLUSIVE, "the copies of the race left %s apart, so it was no race",
                duration_text(finding->arena, run->loose_race));
    finding->is_worth_another_try = true;
}

static void doubt_thinned_race(struct case_run *run)
{
    struct finding *finding = &run->context.finding;

    if (run->shut_out == 0 || finding->verdict != VERDICT_PASS)
        return;
    finding_set(finding, VERDICT_INCONCLUSIVE, "%zu copies of the race got a 503 page, and got through alone",
                run->shut_out);
    finding->fix =
        "If a proxy caps its connections, race fewer copies. Otherwise the race's losers break the target.";
}

/* Noise aside, what a user asked to be sent is sent again only to make a race one. */
static bool deserves_another_try(const struct case_run *run, const struct tries *tries)
{
    const struct finding *finding = &run->context.finding;

    if (tries->count == MAX_TRIES || finding->verdict == VERDICT_PASS || !finding->is_worth_another_try)
        return false;
    return run->script->is_built_in || (run->loose_race > 0 && finding->verdict == VERDICT_INCONCLUSIVE);
}

/* The caller frees the context's arena. */
static void play_once(struct case_run *run, const struct tries *tries, bool keeps_to_one_replica)
{
    struct check_run *check = tries->check;

    *run = (struct case_run){case_context_new(check->runner->run),
                             &check->runner->common,
                             check->script,
                             tries->the_case,
                             check->activity,
                             .round = tries->round,
                             .repeats = tries->repeats,
                             .keeps_to_one_replica = keeps_to_one_replica,
                             .is_last_try = tries->count == MAX_TRIES,
                             .is_hurried = tries->count > 1};

    struct journal *journal = check->script->has_history ? journal_attach(run, ALL_RULES) : NULL;

    case_run_play(run);
    if (journal)
        journal_conclude(journal);
    else if (check->script->is_built_in)
        identity_doubt_pass(&run->context);
    if (deserves_another_try(run, tries))
        return;
    check_judge(check, &run->history, &run->context.finding);
    doubt_loose_race(run);
    doubt_thinned_race(run);
}

static void blame_replicas(struct finding *finding, const struct tries *tries)
{
    struct case_run run;

    play_once(&run, tries, true);
    if (run.context.finding.verdict == VERDICT_PASS) {
        finding->message = arena_printf(finding->arena, "%s, but only when they went to different replicas",
                                        finding->message);
        finding->fix =
            "Keep keys, event ids and locks in a store that all replicas share, not in the process.";
    }
    arena_free(run.context.arena);
}

static const char *response_symptom(struct arena *arena, const struct exchange *decisive)
{
    if (!decisive || (decisive->role > ROLE_SEND && decisive->role != ROLE_WEBHOOK))
        return "outcome";

    int status = decisive->status;
    bool meets_resource = decisive->role != ROLE_REQUEST && decisive->role != ROLE_SEND;

    if (status == 0 || status >= 500)
        return "server error";
    /* Whether it is a success or a conflict depends on how far the resource has got by then. */
    if (meets_resource && status != 401 && status != 403 && status != 404)
        return "outcome";
    return status < 300 ? "success" : arena_printf(arena, "status %d", status);
}

/* How the case failed, in words that one fault gives in every run. */
static const char *symptom_of(const struct case_run *run)
{
    const struct finding *finding = &run->context.finding;

    if (finding->is_only_warning)
        return NULL;
    if (case_run_depends_on_timing(run))
        return SYMPTOM_TIMING;
    /* A probe or a later response may be the first to show it. */
    if (shows_extra_effect(finding))
        return NULL;

    const char *response = response_symptom(finding->arena, finding_decisive(finding));

    return run->failed_step ? arena_printf(finding->arena, "%s in step %zu", response, run->failed_step)
                            : response;
}

static void conclude(struct case_run *run, const struct tries *tries)
{
    struct check_run *check = tries->check;
    const struct script *script = check->script;
    struct finding *finding = &run->context.finding;

    if (finding->verdict == VERDICT_FAIL) {
        finding->met_noise = finding_rests_on_gateway_error(finding);
        if (tries->has_sent_as_written && script->rounds == 1 && !finding->met_noise)
            finding_set(finding, VERDICT_INCONCLUSIVE, "its first try did not count, and played again, %s",
                        finding->message);
        else if (run->copies_spread > 1 && run->context.run->replica_count > 1 && script->is_built_in)
            blame_replicas(finding, tries);
    }
    if (check->history)
        history_add_all(check->history, &run->history);
    no_probe_conclude(finding, check->runner->run->contract, script->subject);
    finding_name_case(finding, tries->the_case, symptom_of(run));
    downstream_report(run);
    memory_thin_evidence(&check->runner->memory, finding);
    finding_merge(&check->finding, finding);
}

static bool wrote_as_written(const struct history *history)
{
    FOR_MOVES (move, history)
        if (move->role == ROLE_SEND)
            return true;
    return false;
}

void case_play(struct check_run *check, const struct script_case *the_case, size_t round)
{
    struct arena *arena = arena_new();
    struct tries tries = {check, the_case, round, repeats_new(arena, the_case), .count = 1};
    size_t claimed = memory_claim(&check->runner->memory, the_case);

    for (bool is_over = false; !is_over;) {
        struct case_run run;
        const struct finding *finding = &run.context.finding;

        play_once(&run, &tries, false);
        /* A late effect counts even if its try does not. */
        if (!check->script->is_recording && (finding->verdict == VERDICT_PASS || finding->is_only_warning))
            claims_keep(&run, check->job);
        if (!repeats_want_another(&run)) {
            is_over = !deserves_another_try(&run, &tries);
            tries.count++;
        }
        if (is_over)
            conclude(&run, &tries);
        tries.has_sent_as_written |= !check->script->is_built_in && wrote_as_written(&run.history);
        arena_free(run.context.arena);
    }
    memory_release(&check->runner->memory, claimed);
    arena_free(arena);
}
