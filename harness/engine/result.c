#include "result.h"

#include "gates.h"
#include "kontrak/base/clock.h"
#include "kontrak/base/kept.h"
#include "kontrak/client/cleanup.h"
#include "kontrak/model/evidence.h"
#include "kontrak/result/field.h"
#include "kontrak/result/notes.h"
#include "kontrak/result/verdict.h"
#include "kontrak/result/waivers.h"
#include "rerun.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 2000 };

struct builder {
    struct arena *arena;
    const struct plan *plan;
    const struct secrets *secrets;
    const char *rerun_start;
    const struct value *required_in_full;
    struct exchange **cited;
    size_t cited_count;
};

static void set_text(const struct builder *builder, json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key,
                            secrets_json_string(builder->secrets, bytes_of(text), MAX_TEXT_BYTES));
}

static void set_compared(const struct builder *builder, json_t *item, const char *key,
                         const struct finding *finding, const char *text)
{
    if (text && finding->message)
        text = secrets_redact_compared(builder->arena, builder->secrets, finding->message, text);
    set_text(builder, item, key, text);
}

/* A tree whose numbers are whole. */
static json_t *redacted(const struct builder *builder, const struct value *value)
{
    if (value_is(value, VALUE_NUMBER))
        return json_integer(llround(value_double(value)));
    if (value_is_scalar(value))
        return secrets_json_string(builder->secrets, value_bytes(value), MAX_TEXT_BYTES);

    json_t *tree = value_is(value, VALUE_LIST) ? json_array() : json_object();

    FOR_ITEMS (item, value)
        json_array_append_new(tree, redacted(builder, item));
    FOR_MEMBERS (member, value)
        json_object_set_new(tree,
                            secrets_redact(builder->arena, builder->secrets, value_bytes(member->key)).data,
                            redacted(builder, member->value));
    return tree;
}

/* A mapping whose members are all text, whatever YAML took them for. */
static json_t *statement(const struct builder *builder, const struct value *given)
{
    json_t *object = json_object();

    FOR_MEMBERS (member, given)
        set_text(builder, object, member->key->text, value_text(member->value));
    return object;
}

/* All but the reason is compared with ids, subjects and the date. Redacted, a day could never expire. */
static json_t *waiver_item(const struct builder *builder, const struct value *given)
{
    json_t *waiver = statement(&(struct builder){.secrets = secrets_new(builder->arena)}, given);

    set_text(builder, waiver, "reason", value_text(value_get(given, "reason")));
    return waiver;
}

static json_t *milliseconds(double seconds)
{
    return json_integer(llround(seconds * 1000));
}

static int by_id(const void *a, const void *b)
{
    size_t first = (*(struct exchange *const *)a)->id, second = (*(struct exchange *const *)b)->id;

    return (first > second) - (first < second);
}

static json_t *evidence_ids(struct builder *builder, const struct finding *finding)
{
    json_t *ids = json_array();

    if (finding->evidence_count > 0)
        qsort(finding->evidence, finding->evidence_count, sizeof *finding->evidence, by_id);
    for (size_t i = 0; i < finding->evidence_count; i++) {
        json_array_append_new(ids, json_integer((json_int_t)finding->evidence[i]->id));
        ARENA_PUSH(builder->arena, builder->cited, builder->cited_count, finding->evidence[i]);
    }
    return ids;
}

static const char *level_of(const struct job *job)
{
    const char *level = value_text(value_get(job->check, "level"));

    return level ? level : "must";
}

static const char *verdict_name(const struct job *job)
{
    static const char *const names[] = {"skip", "pass", "inconclusive", "fail"};

    if (job->finding.verdict == VERDICT_FAIL &&
        (job->finding.is_only_warning || value_is_text(value_get(job->check, "level"), "should")))
        return "warn";
    return names[job->finding.verdict];
}

static const char *skip_reason(const struct job *job)
{
    if (!job_applies(job))
        return "not-applicable";
    return job->is_deselected ? "deselected" : "missing";
}

static bool is_required(const struct builder *builder, const struct job *job)
{
    const struct value *all = value_get(builder->plan->contract->root, "require");

    return globs_match(job_applies(job) ? all : builder->required_in_full, check_id(job->check));
}

static const char *message_of(const struct job *job)
{
    const char *saw = value_text(value_get(job->check, "saw"));

    if (job->finding.verdict == VERDICT_PASS && job->finding.rests_on_responses)
        return "the ids and statuses were right; no probe counted effects";
    if (job->finding.message)
        return job->finding.message;
    return saw ? saw : "every expectation held";
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct broken_case *)a)->name, ((const struct broken_case *)b)->name);
}

/* A case's name is the contract's or kontrak's, and has to be the same in every run. */
static json_t *case_item(const struct builder *builder, const struct broken_case *the_case)
{
    json_t *item = json_object(), *symptoms = json_kept(builder->arena, json_array());

    set_text(builder, item, "case", the_case->name);
    set_text(builder, item, "message", the_case->message);
    if (the_case->symptom)
        json_array_append_new(symptoms, json_string(the_case->symptom));
    if (the_case->has_extra_effect)
        json_array_append_new(symptoms, json_string("extra effect"));
    if (json_array_size(symptoms) > 0)
        json_object_set(item, "symptoms", symptoms);
    return item;
}

static void set_cases(const struct builder *builder, json_t *item, const struct finding *finding)
{
    json_t *broken = json_array(), *unjudged = json_kept(builder->arena, json_array());

    json_object_set_new(item, "findings", broken);
    if (finding->verdict != VERDICT_FAIL || finding->broken_count == 0)
        return;
    qsort(finding->broken, finding->broken_count, sizeof *finding->broken, by_name);
    for (size_t i = 0; i < finding->broken_count; i++)
        json_array_append_new(broken, case_item(builder, &finding->broken[i]));
    for (size_t i = 0; i < finding->unjudged_count; i++)
        if (!finding_has_broken(finding, finding->unjudged[i].name))
            json_array_append_new(unjudged, case_item(builder, &finding->unjudged[i]));
    if (json_array_size(unjudged) > 0)
        json_object_set(item, "unjudged", unjudged);
}

/* The operation or the section that it is about, or a user's own check. */
static void set_source(const struct builder *builder, json_t *item, const struct job *job)
{
    const struct value *about =
        job->part_count > 0 && job->parts[0]->subject.section ? job->parts[0]->subject.section : job->check;
    bool is_built_in = about == job->check && job->is_built_in;

    if (is_built_in || !about->place.source)
        return;
    json_t *source = json_object();

    set_text(builder, source, "file", about->place.source->path);
    json_object_set_new(source, "line", json_integer(about->place.line));
    json_object_set_new(item, "source", source);
}

static json_t *check_item(struct builder *builder, const struct job *job)
{
    const struct finding *finding = &job->finding;
    json_t *item = json_pack("{ss ss ss ss}", "id", check_id(job->check), "subject", job->subject, "level",
                             level_of(job), "verdict", verdict_name(job));
    const char *title = value_text(value_get(job->check, "title"));
    const char *off = gates_key_turned_off(builder->arena, builder->plan, job);

    set_text(builder, item, "title", title ? title : check_id(job->check));
    if (finding->verdict == VERDICT_SKIP)
        json_object_set_new(item, "reason", json_string(skip_reason(job)));
    set_text(builder, item, "missing", finding->missing);
    set_text(builder, item, "turned_off", off);
    set_text(builder, item, "message",
             off ? arena_printf(builder->arena, "%s is false in the contract", off) : message_of(job));
    set_compared(builder, item, "expected", finding, finding->expected);
    set_compared(builder, item, "actual", finding, finding->actual);
    if (finding->verdict != VERDICT_SKIP) {
        set_text(builder, item, "why", value_text(value_get(job->check, "why")));
        set_text(builder, item, "fix",
                 finding->fix ? finding->fix : value_text(value_get(job->check, "fix")));
        set_text(builder, item, "probe", finding->probe_to_add);
        set_cases(builder, item, finding);
    }
    if (finding->verdict == VERDICT_PASS && finding->rests_on_responses)
        json_object_set_new(item, "basis", json_string("responses"));
    if (finding->verdict > VERDICT_PASS && builder->rerun_start)
        json_object_set_new(item, "rerun",
                            json_string(rerun_command(builder->arena, builder->rerun_start, job)));
    if (finding->is_of_control)
        json_object_set_new(item, "control", json_true());
    if (is_required(builder, job))
        json_object_set_new(item, "required", json_true());
    if (job->left_to_shard)
        json_object_set_new(item, "shard", json_integer((json_int_t)job->left_to_shard));
    json_object_update_new(item, redacted(builder, finding->figures));
    json_object_set_new(item, "evidence", evidence_ids(builder, finding));
    for (size_t i = 0; i < finding->evidence_count && finding->decisive; i++)
        if (finding->evidence[i]->id == finding->decisive)
            json_object_set_new(item, "decisive", json_integer((json_int_t)i));
    set_source(builder, item, job);
    json_object_set_new(item, "duration_ms", milliseconds(job->seconds));
    return item;
}

static json_t *checklist_item(const struct builder *builder, const struct value *item)
{
    const struct value *contract = builder->plan->contract->root;
    const struct value *attestation = value_get(value_get(contract, "attestations"), check_id(item));
    json_t *ids = json_array();

    FOR_ITEMS (id, value_get(item, "checks"))
        json_array_append_new(ids, json_string(id->text));
    FOR_ITEMS (check, value_get(contract, "checks"))
        if (value_has_text(value_get(check, "checklist"), value_get(item, "id")))
            json_array_append_new(ids, json_string(check_id(check)));
    return json_pack("{ss ss ss so so*}", "id", check_id(item), "title", value_text(value_get(item, "title")),
                     "status", "untested", "checks", ids, "attestation",
                     attestation ? statement(builder, attestation) : NULL);
}

/* Most headers are the same in many exchanges, and a copy for each would be most of the result's memory. */
static void share_headers(json_t *known, const json_t *message)
{
    json_t *headers = json_object_get(message, "headers"), *header;
    size_t i;

    json_array_foreach (headers, i, header) {
        json_t *twin = json_object_get(known, field_text(header, "value"));

        if (json_equal(twin, header))
            json_array_set(headers, i, twin);
        else if (!twin)
            json_object_set(known, field_text(header, "value"), header);
    }
}

/* Each once, in order, and free of the run's memory. */
static void transcribe_cited(struct builder *builder)
{
    size_t count = 0;

    if (builder->cited_count > 0)
        qsort(builder->cited, builder->cited_count, sizeof *builder->cited, by_id);
    for (size_t i = 0; i < builder->cited_count; i++)
        if (count == 0 || builder->cited[i] != builder->cited[count - 1])
            builder->cited[count++] = builder->cited[i];
    builder->cited_count = count;
    for (size_t i = 0; i < count; i++)
        builder->cited[i] = exchange_transcript(builder->cited[i], builder->arena);
}

static json_t *exchanges(const struct builder *builder, double run_started)
{
    json_t *list = json_array(), *known = json_kept(builder->arena, json_object());

    for (size_t i = 0; i < builder->cited_count; i++) {
        json_t *exchange =
            evidence_of(builder->cited[i], builder->secrets, run_started, builder->cited_count);

        share_headers(known, json_object_get(exchange, "request"));
        share_headers(known, json_object_get(exchange, "response"));
        json_array_append_new(list, exchange);
    }
    return list;
}

static const char *target_name(struct arena *arena, const struct run *run)
{
    const char *url = run->base_url ? run->base_url : value_text(value_at(run->contract, "receiver.url"));
    struct buffer command = buffer_new(arena);

    FOR_ITEMS (word, value_at(run->contract, "client.command"))
        buffer_printf(&command, "%s%s", command.length ? " " : "", value_text(word));
    return url ? url : command.data;
}

static void set_facts(const struct builder *builder, json_t *result, const struct run *run,
                      const struct run_facts *facts)
{
    const char *name = value_text(value_get(run->contract, "name"));
    const struct selection *selection = builder->plan->selection;
    json_t *notes = json_array(), *waivers = json_array();

    set_text(builder, result, "name", name ? name : "");
    set_text(builder, result, "target", target_name(builder->arena, run));
    json_object_set_new(result, "started", json_string(clock_rfc3339(builder->arena, facts->started_unix)));
    json_object_set_new(result, "duration_ms", milliseconds(clock_monotonic() - facts->started));
    json_object_set_new(result, "verdict", json_null());
    json_object_set_new(result, "contract_digest",
                        json_string(contract_digest(builder->arena, builder->plan->contract)));
    if (selection->shard_count > 0)
        json_object_set_new(result, "shard",
                            json_pack("{sI sI}", "index", (json_int_t)selection->shard_index, "count",
                                      (json_int_t)selection->shard_count));
    FOR_ITEMS (waiver, value_get(run->contract, "waivers"))
        json_array_append_new(waivers, waiver_item(builder, waiver));
    json_object_set_new(result, "waivers", waivers);
    json_object_set_new(result, "strict", json_boolean(facts->is_strict));
    if (facts->signal_number)
        json_object_set_new(result, "interrupted", json_integer(facts->signal_number));
    json_object_set_new(result, "requests", json_integer((json_int_t)run->sent));
    json_object_set_new(result, "left_behind", redacted(builder, leftovers_list(builder->arena, run)));
    FOR_ITEMS (note, run->notes)
        json_array_append_new(notes,
                              secrets_json_string(builder->secrets, value_bytes(note), MAX_TEXT_BYTES));
    if (selection->failed && json_object_size(selection->failed) == 0)
        json_array_append_new(notes, json_string("Nothing failed, warned or was inconclusive in the result "
                                                 "given to --failed, so there was nothing to run."));
    json_object_set_new(result, "notes", notes);
}

json_t *result_build(const struct plan *plan, struct run *run, const struct run_facts *facts)
{
    struct builder builder = {.arena = arena_new(), .plan = plan, .secrets = run->secrets};
    json_t *result = json_pack("{si ss}", "kontrak", 1, "version", KONTRAK_VERSION);
    json_t *checks = json_array(), *checklist = json_array();
    json_t *contract = contract_json(plan->contract, run->secrets);

    builder.rerun_start = rerun_start(builder.arena, plan->selection, run->secrets, contract);
    builder.required_in_full = gates_required_in_full(builder.arena, plan);
    set_facts(&builder, result, run, facts);
    for (size_t i = 0; i < plan->job_count; i++)
        json_array_append_new(checks, check_item(&builder, &plan->jobs[i]));
    FOR_ITEMS (item, plan->catalogue.checklist)
        json_array_append_new(checklist, checklist_item(&builder, item));
    json_object_set_new(result, "checks", checks);
    json_object_set_new(result, "checklist", checklist);
    json_object_set_new(result, "contract", contract);
    transcribe_cited(&builder);
    arena_free(run->arena);
    json_object_set_new(result, "exchanges", exchanges(&builder, facts->started));
    waivers_apply(result);
    notes_derive(result);
    verdicts_conclude(result);
    arena_free(builder.arena);
    return result;
}
