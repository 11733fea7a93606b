#include "exploration.h"

#include "kontrak/explore/search.h"

#include <math.h>
#include <string.h>

const struct subject *exploration_subjects(struct arena *arena, const struct value *contract)
{
    const struct value *operations = value_get(contract, "operations"),
                       *receiver = value_get(contract, "receiver");
    struct subject *subjects = ARENA_ARRAY(arena, struct subject, value_count(operations) + 2),
                   *next = subjects;

    FOR_MEMBERS (operation, operations)
        *next++ = (struct subject){operation->key->text, operation->value};
    if (!value_get(receiver, "operation"))
        next->section = receiver;
    return subjects;
}

static enum rule rule_of(const struct job *job)
{
    enum rule rule = 0;

    while (rule + 1 < RULE_COUNT && strcmp(rule_id(rule), check_id(job->check)) != 0)
        rule++;
    return rule;
}

int exploration_check_needs(struct job *job, const struct contract *contract, struct subject subject)
{
    return search_check_needs(&job->finding, contract, subject, rule_of(job));
}

int exploration_check_invariants(struct plan *plan, struct error *err)
{
    const struct script *script;

    FOR_MEMBERS (operation, value_get(plan->contract->root, "operations")) {
        struct subject subject = {operation->key->text, operation->value};

        if (value_get(subject.section, "invariants") &&
            script_compile(&script, &plan->compiler, search_sample(plan->arena, plan->contract, subject),
                           (struct subject){0}, false, err) < 0)
            return -1;
    }
    return 0;
}

static struct search_subject *subject_of(struct search_ground *ground, struct arena *arena,
                                         struct subject subject)
{
    for (size_t i = 0; i < ground->subject_count; i++)
        if (ground->subjects[i].subject.section == subject.section)
            return &ground->subjects[i];
    ARENA_PUSH(arena, ground->subjects, ground->subject_count, (struct search_subject){.subject = subject});
    return &ground->subjects[ground->subject_count - 1];
}

void exploration_run(struct plan *plan, struct runner *runner)
{
    struct search_ground ground = {runner->run, &runner->common, .compiler = &plan->compiler};
    double began = clock_monotonic();

    for (struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++)
        if (!job->is_done)
            subject_of(&ground, plan->arena, job->parts[0]->subject)->findings[rule_of(job)] = &job->finding;
    plan->selection->search->shard = plan->selection->shard_index;
    search_run(plan->selection->search, &ground);
    for (struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++) {
        if (!job->is_done)
            job->seconds = clock_monotonic() - began;
        job->is_done = true;
    }
}

const char *exploration_progress(size_t *done, struct arena *arena, const struct search *search)
{
    double spent = search->began > 0 ? fmin(clock_monotonic() - search->began, search->seconds) : 0;
    struct buffer text = buffer_new(arena);

    *done = (size_t)spent;
    buffer_printf(&text, "%zu %s, %zu pairs of moves, ", search->histories,
                  search->histories == 1 ? "history" : "histories", search->pairs);
    if (search->broken_rules > 0)
        buffer_printf(&text, "%zu broken, ", search->broken_rules);
    if (search->is_shrinking)
        buffer_add_string(&text, "shrinking");
    else
        buffer_printf(&text, "%.0f s left", ceil(search->seconds - spent));
    return text.data;
}
