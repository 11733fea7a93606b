#include "kontrak/secrets/error_line.h"
#include "kontrak/steps/kinds.h"

#include "exploration.h"
#include "gates.h"
#include "kontrak/client/oauth.h"
#include "kontrak/explore/search.h"
#include "kontrak/model/dependency.h"
#include "survey.h"

enum { MAX_PLANNED = 500000 }; /* jobs and their parts */

const char *job_name(struct arena *arena, const struct job *job)
{
    return arena_printf(arena, "%s%s%s", check_id(job->check), *job->subject ? "@" : "", job->subject);
}

static struct job *add_job(struct plan *plan, const struct value *check, const char *subject)
{
    const char *exclusion = gates_exclusion(plan, check, subject);
    struct job job = {.check = check, .subject = subject, .finding = finding_new(plan->arena)};

    job.is_built_in = !plan->is_at_own_checks;
    job.is_done = job.is_deselected = exclusion != NULL;
    if (exclusion)
        finding_set(&job.finding, VERDICT_SKIP, "%s", exclusion);
    ARENA_PUSH(plan->arena, plan->jobs, plan->job_count, job);
    return &plan->jobs[plan->job_count - 1];
}

/* The job is skipped if it ends up with no part, for the reason that the first had. A built-in check is
 * compiled only if it is to run, and a user's in any case, for its errors. */
static void offer_script(struct plan *plan, struct job *job, const struct value *check,
                         struct subject subject)
{
    const struct script *script;

    if ((job->is_deselected && job->is_built_in) || plan->has_failed)
        return;
    plan->has_failed =
        script_compile(&script, &plan->compiler, check, subject, job->is_built_in, plan->err) < 0;
    if (job->is_deselected || plan->has_failed)
        return;

    struct finding lack = script->unmet;

    if (script->traits.storms_elsewhere && !plan->selection->allows_storm) {
        lack.missing = "--allow-storm";
        finding_set(&lack, VERDICT_SKIP, "the target is not on loopback; add --allow-storm");
    }
    if (lack.verdict == VERDICT_PASS) {
        ARENA_PUSH(plan->arena, job->parts, job->part_count, script);
        job->is_alone |= script->traits.runs_alone;
        job->turn = value_size(value_get(check, "turn"));
        if (job->is_alone && value_get(check, "turn_if_alone"))
            job->turn = value_size(value_get(check, "turn_if_alone"));
        job->finding = lack;
    } else if (job->part_count == 0 && !job->is_done) {
        job->finding = lack;
    }
    job->is_done = job->part_count == 0;
}

static void offer_part(struct plan *plan, struct job *job, struct subject subject)
{
    offer_script(plan, job, job->check, subject);
}

static void lack_section(struct job *job, const char *key)
{
    if (job->is_deselected)
        return;
    job->is_done = true;
    job->finding.missing = key;
    finding_set(&job->finding, VERDICT_SKIP, "add %s to the contract", key);
}

static void plan_each_operation(struct plan *plan, const struct value *check)
{
    const struct value *operations = value_get(plan->contract->root, "operations");
    const char *section = value_text(value_get(check, "with"));
    size_t before = plan->job_count;

    FOR_MEMBERS (operation, operations)
        if (!section || value_get(operation->value, section))
            offer_part(plan, add_job(plan, check, operation->key->text),
                       (struct subject){operation->key->text, operation->value});
    if (plan->job_count == before)
        lack_section(add_job(plan, check, ""), value_count(operations) > 0 ? section : "operations");
}

static void plan_all_operations(struct plan *plan, const struct value *check)
{
    const struct value *contract = plan->contract->root, *operations = value_get(contract, "operations");
    struct job *job = add_job(plan, check, "");
    bool has_other_responses =
        value_get(contract, "rate_limit") || value_count(value_get(contract, "checks")) > 0;

    FOR_MEMBERS (operation, operations)
        offer_part(plan, job, (struct subject){operation->key->text, operation->value});
    if (value_count(operations) == 0 && value_get(check, "watch") && has_other_responses)
        offer_part(plan, job, (struct subject){0});
    else if (value_count(operations) == 0)
        lack_section(job, "operations");
}

/* A section that names an operation is about that operation. A receiver only has it make its resources. */
static struct subject subject_of_section(const struct plan *plan, const char *key)
{
    const struct value *contract = plan->contract->root, *section = value_get(contract, key);
    const char *name =
        section == value_get(contract, "receiver") ? NULL : value_text(value_get(section, "operation"));

    return (struct subject){name, name ? value_get(value_get(contract, "operations"), name) : section};
}

static void offer_cause(struct plan *plan, struct job *job, const char *name)
{
    const struct value *cause = value_get(plan->catalogue.recordings, name);
    const struct value *operations = value_get(plan->contract->root, "operations");
    bool takes_operation = value_is_text(value_get(cause, "for"), "operation");
    const char *section = takes_operation ? NULL : value_text(value_get(cause, "for"));
    struct value *script = value_clone(plan->arena, job->check);
    size_t before = job->part_count;

    value_set(plan->arena, script, "in", value_get(script, "for"));
    value_set(plan->arena, script, "signal", value_string(plan->arena, name));
    FOR_MEMBERS (member, cause)
        value_set(plan->arena, script, member->key->text, member->value);
    FOR_MEMBERS (operation, operations)
        if (takes_operation && job->part_count == before)
            offer_script(plan, job, script, (struct subject){operation->key->text, operation->value});
    if (section && value_get(plan->contract->root, section))
        offer_script(plan, job, script, subject_of_section(plan, section));
    else if (job->part_count == 0 && !job->is_done)
        lack_section(job, section ? section : "operations");
}

static void plan_signals(struct plan *plan, const struct value *check, const char *key)
{
    const struct value *signals = value_get(value_get(plan->contract->root, key), "signals");

    FOR_MEMBERS (signal, signals)
        offer_cause(plan, add_job(plan, check, signal->key->text), signal->key->text);
    if (value_count(signals) == 0)
        lack_section(add_job(plan, check, ""), arena_printf(plan->arena, "%s.signals", key));
}

/* Its own steps run only if none of its causes can. */
static void plan_section(struct plan *plan, const struct value *check, const char *key)
{
    struct job *job = add_job(plan, check, "");
    struct finding lack = finding_new(plan->arena);

    if (!value_get(plan->contract->root, key)) {
        lack_section(job, key);
        return;
    }
    FOR_ITEMS (cause, value_get(check, "causes"))
        if (script_check_needs(&lack, &plan->compiler, check, subject_of_section(plan, key)) == 0)
            offer_cause(plan, job, value_text(cause));
    if (job->part_count == 0)
        offer_part(plan, job, subject_of_section(plan, key));
}

static bool counts_calls(const struct plan *plan, const struct value *section)
{
    return dependency_routes_probed(plan->arena, section)->count > 0;
}

static void plan_callers(struct plan *plan, const struct value *check)
{
    const struct value *contract = plan->contract->root, *receiver = value_get(contract, "receiver");
    size_t before = plan->job_count;

    FOR_MEMBERS (operation, value_get(contract, "operations"))
        if (counts_calls(plan, operation->value))
            offer_part(plan, add_job(plan, check, operation->key->text),
                       (struct subject){operation->key->text, operation->value});
    if (counts_calls(plan, receiver))
        offer_part(plan, add_job(plan, check, "receiver"), (struct subject){NULL, receiver});
    if (plan->job_count > before)
        return;

    struct job *job = add_job(plan, check, "");

    if (job->is_deselected)
        return;
    job->is_done = true;
    if (value_count(value_get(contract, "dependencies")) == 0) {
        finding_set(&job->finding, VERDICT_SKIP, "the contract has no dependencies");
        return;
    }
    job->finding.missing = "effects.dependency";
    finding_set(&job->finding, VERDICT_SKIP,
                "add {dependency: NAME.ROUTE} to the effects of an operation or the receiver");
}

static void plan_histories(struct plan *plan, const struct value *check)
{
    const struct subject *subjects = exploration_subjects(plan->arena, plan->contract->root);

    if (!subjects->section)
        lack_section(add_job(plan, check, ""), "operations");
    for (const struct subject *subject = subjects; subject->section; subject++) {
        struct job *job = add_job(plan, check, subject->name ? subject->name : "receiver");

        if (job->is_deselected || exploration_check_needs(job, plan->contract, *subject) < 0)
            job->is_done = true;
        else
            offer_script(plan, job, search_sample(plan->arena, plan->contract, *subject), *subject);
    }
}

static void plan_check(struct plan *plan, const struct value *check)
{
    const struct value *about = value_get(check, "for");

    if (value_is_text(about, "history") != (plan->selection->search != NULL))
        return;
    if (plan->selection->search)
        plan_histories(plan, check);
    else if (!about)
        offer_part(plan, add_job(plan, check, ""), (struct subject){0});
    else if (value_is_text(about, "operation"))
        plan_each_operation(plan, check);
    else if (value_is_text(about, "dependencies"))
        plan_callers(plan, check);
    else if (value_is_text(about, "operations"))
        plan_all_operations(plan, check);
    else if (value_is_text(value_get(check, "causes"), "signals") &&
             value_get(plan->contract->root, about->text))
        plan_signals(plan, check, about->text);
    else
        plan_section(plan, check, about->text);
}

static int plan_checks(struct plan *plan, const struct value *checks, struct error *err)
{
    size_t planned = 0;

    for (size_t n = 0; n < checks->count; n++) {
        const struct value *check = checks->items[n];
        size_t first = plan->job_count;

        plan->is_at_own_checks = n >= plan->catalogue.checks->count;
        plan_check(plan, check);
        if (plan->has_failed) {
            error_line_mask(plan->arena, err);
            return -1;
        }
        for (size_t i = first; i < plan->job_count; i++)
            planned += plan->jobs[i].part_count > 0 ? plan->jobs[i].part_count : 1;
        if (planned > MAX_PLANNED)
            return error_at(err, check->place,
                            "with this one, there are more than %d pairs of a check and its subject",
                            MAX_PLANNED);
    }
    return 0;
}

static int check_commands(const struct plan *plan, const struct job *job, struct error *err)
{
    for (size_t i = 0; i < job->part_count && !plan->selection->allows_exec; i++)
        if (job->parts[i]->traits.command)
            return error_at(err, job->parts[i]->traits.command->place,
                            "%s would run this command; add --allow-exec to let it", check_id(job->check));
    return 0;
}

static int gather_checks(struct value **out, struct plan *plan, struct error *err)
{
    *out = value_clone(plan->arena, plan->catalogue.checks);
    FOR_ITEMS (check, value_get(plan->contract->root, "checks")) {
        if (check_named(plan->catalogue.checks, check_id(check)))
            return error_at(err, value_get(check, "id")->place,
                            "\"%s\" is the id of a built-in check; give yours another", check_id(check));
        value_append(plan->arena, *out, check);
    }
    return 0;
}

static int check_private_keys(struct arena *arena, const struct value *contract, struct error *err)
{
    struct oauth_client *client;

    FOR_MEMBERS (identity, value_get(contract, "identities"))
        if (oauth_client_load(&client, arena, value_get(identity->value, "oauth2"), err) < 0)
            return -1;
    return oauth_client_load(&client, arena, value_at(contract, "auth.oauth2"), err);
}

int plan_make(struct plan *out, struct arena *arena, const struct contract *contract,
              const struct selection *selection, struct error *err)
{
    const struct value *signing = value_at(contract->root, "receiver.signature");
    const struct signature *signature;
    struct value *checks;

    *out = (struct plan){.arena = arena, .contract = contract, .selection = selection, .err = err};
    out->compiler = (struct compiler){.arena = arena, .contract = contract, .kinds = step_kinds};
    if (signing && signature_load(&signature, arena, signing, &contract->variables, err) < 0)
        return -1;
    if (signing)
        out->compiler.signature = signature_traits(signature);
    if (check_private_keys(arena, contract->root, err) < 0 ||
        catalogue_load(&out->catalogue, arena, err) < 0 || gather_checks(&checks, out, err) < 0 ||
        gates_apply(checks, out, err) < 0)
        return -1;
    out->compiler.recordings = out->catalogue.recordings;
    if (exploration_check_invariants(out, err) < 0) {
        error_line_mask(arena, err);
        return -1;
    }
    if (plan_checks(out, checks, err) < 0 || gates_check_selection(out, err) < 0)
        return -1;
    /* A search answers no item of the checklists, and each of its shards judges every rule. */
    if (selection->search)
        out->catalogue.checklist = NULL;
    else
        gates_take_shard(out);
    if (surveys_plan(out, err) < 0)
        return -1;
    for (size_t i = 0; i < out->job_count; i++)
        if (check_commands(out, &out->jobs[i], err) < 0)
            return -1;
    return 0;
}
