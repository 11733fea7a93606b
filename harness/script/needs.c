/* A check's `needs` are contract keys, such as hooks.restart or subject.read, with | between alternatives,
 * or the names of the conditions below, or {when: GENERATOR, wants: WORDS}, which holds if that generator of
 * harness/cases makes a case. */
#include "parts.h"

#include "kontrak/cases/cases.h"

#include <string.h>

struct inquiry {
    const struct compiler *compiler;
    const struct value *contract, *check;
    struct subject subject;
    struct arena *arena;
};

static struct case_input input_of(struct arena *arena, const struct compiler *compiler,
                                  struct subject subject)
{
    return (struct case_input){arena,
                               compiler->contract->root,
                               subject.section,
                               &compiler->contract->variables,
                               compiler->signature,
                               .cases = value_list(arena)};
}

const struct value *cases_of_check(struct arena *arena, const struct compiler *compiler,
                                   const struct value *check, struct subject subject)
{
    const struct value *cases = value_get(check, "cases");
    struct case_input input = input_of(arena, compiler, subject);

    if (value_is(cases, VALUE_LIST))
        return cases;
    if (cases)
        return cases_generate(&input, cases->text) ? input.cases : NULL;
    value_append(arena, input.cases, value_map(arena));
    return input.cases;
}

static bool has_cases(const struct inquiry *inquiry)
{
    return value_count(cases_of_check(inquiry->arena, inquiry->compiler, inquiry->check, inquiry->subject)) >
           0;
}

static bool has_json_body(const struct inquiry *inquiry)
{
    return value_at(inquiry->subject.section, "request.json") != NULL;
}

static bool has_two_states(const struct inquiry *inquiry)
{
    return value_count(value_get(inquiry->subject.section, "sequence")) > 1;
}

static bool is_per_tenant(const struct inquiry *inquiry)
{
    return value_is_text(value_at(inquiry->contract, "rate_limit.per"), "tenant");
}

static bool signs_timestamp(const struct inquiry *inquiry)
{
    return inquiry->compiler->signature.signs_timestamp;
}

static bool signs_body(const struct inquiry *inquiry)
{
    return inquiry->compiler->signature.signs_raw_body;
}

static bool lists_signatures(const struct inquiry *inquiry)
{
    return inquiry->compiler->signature.has_list;
}

static const struct condition {
    const char *name;
    bool (*holds)(const struct inquiry *inquiry);
    const char *missing; /* NULL if the check then does not apply */
    const char *message;
    const char *wants; /* for explain */
} conditions[] = {
    {"edits", has_cases, "subject.vary", NULL, "vary, or a value in the body that can be changed"},
    {"other-operation", has_cases, "operations.ANOTHER",
     "add a second operation that takes keys to operations", "a second operation that takes keys"},
    {"short-ttl", has_cases, NULL, "80% of idempotency.ttl is longer than limits.max_wait",
     "a ttl that limits.max_wait can wait out"},
    {"fields", has_cases, NULL, "the request has no body that can be written in another way",
     "a json or form body"},
    {"violations", has_cases, NULL, "request_schema rejects no edit that the request's encoding can express",
     "an edit that the schema rejects"},
    {"refusal", has_cases, "auth", "the contract gives no way to cause an error; add auth",
     "a way to cause an error"},
    {"json-body", has_json_body, NULL, "no request has a JSON body", "a JSON body"},
    {"two-states", has_two_states, "receiver.sequence", "add two or more states to receiver.sequence",
     "two states in sequence"},
    {"per-tenant", is_per_tenant, NULL, "the limit is not per tenant", "per: tenant"},
    {"signed-timestamp", signs_timestamp, NULL, "the scheme signs no timestamp",
     "a scheme that signs a timestamp"},
    {"signed-body", signs_body, NULL, "the scheme does not sign the body", "a scheme that signs the body"},
    {"signature-list", lists_signatures, NULL, "the scheme carries only one signature",
     "a scheme that carries several signatures"},
};

static const char subject_prefix[] = "subject.";

static const char *within_subject(const char *keys)
{
    return strncmp(keys, subject_prefix, strlen(subject_prefix)) == 0 ? keys + strlen(subject_prefix) : NULL;
}

static int lack(struct finding *finding, const struct inquiry *inquiry, const char *keys, const char *message)
{
    const char *inner = within_subject(keys), *name = inquiry->subject.name;
    const char *owner = name ? arena_printf(finding->arena, "operations.%s", name)
                             : value_text(value_get(inquiry->check, "for"));

    /* What is said once at the top holds for every operation. */
    if (inner && strncmp(inner, "idempotency.", strlen("idempotency.")) == 0)
        keys = inner;
    else if (inner)
        keys = arena_printf(finding->arena, "%s.%s", owner, inner);
    finding->missing = arena_strdup(finding->arena, keys);
    return message ? finding_skip(finding, "%s", message)
                   : finding_skip(finding, "add %s to the contract", keys);
}

static int check_keys(struct finding *finding, const struct inquiry *inquiry, const char *need)
{
    char *rest = arena_strdup(inquiry->arena, need);

    for (const char *keys; (keys = strsep(&rest, "|"));) {
        const struct value *found = within_subject(keys)
                                        ? value_at(inquiry->subject.section, within_subject(keys))
                                        : value_at(inquiry->contract, keys);

        if (found && !(found->type == VALUE_BOOLEAN && !value_is_true(found)) &&
            (value_is_scalar(found) || found->count > 0))
            return 0;
    }
    return lack(finding, inquiry, arena_copy(inquiry->arena, need, strcspn(need, "|")), NULL);
}

static int check_generator(struct finding *finding, const struct inquiry *inquiry, const char *name)
{
    struct case_input input = input_of(inquiry->arena, inquiry->compiler, inquiry->subject);

    if (!cases_generate(&input, name))
        return finding_unsure(finding, "there is no generator of cases \"%s\"", name);
    if (input.cases->count > 0)
        return 0;
    if (input.missing)
        return lack(finding, inquiry, input.missing, input.why_none);
    return finding_skip(finding, "%s", input.why_none ? input.why_none : "there is nothing to try");
}

static int check_need(struct finding *finding, const struct inquiry *inquiry, const struct value *need)
{
    if (value_is(need, VALUE_MAP))
        return check_generator(finding, inquiry, value_text(value_get(need, "when")));
    for (const struct condition *each = conditions; each < conditions + COUNT_OF(conditions); each++) {
        if (!value_is_text(need, each->name))
            continue;
        if (each->holds(inquiry))
            return 0;
        return each->missing ? lack(finding, inquiry, each->missing, each->message)
                             : finding_skip(finding, "%s", each->message);
    }
    return check_keys(finding, inquiry, need->text);
}

int script_check_needs(struct finding *finding, const struct compiler *compiler, const struct value *check,
                       struct subject subject)
{
    struct inquiry inquiry = {compiler, compiler->contract->root, check, subject, arena_new()};
    int rc = 0;

    FOR_ITEMS (need, value_get(check, "needs"))
        if ((rc = check_need(finding, &inquiry, need)) < 0)
            break;
    arena_free(inquiry.arena);
    return rc;
}

const char *need_describe(struct arena *arena, const struct value *need)
{
    if (value_is(need, VALUE_MAP))
        return value_text(value_get(need, "wants"));

    char *rest = arena_strdup(arena, need->text);
    struct buffer words = buffer_new(arena);

    for (const struct condition *each = conditions; each < conditions + COUNT_OF(conditions); each++)
        if (value_is_text(need, each->name))
            return each->wants;
    for (const char *keys; (keys = strsep(&rest, "|"));)
        buffer_printf(&words, "%s%s", words.length ? " or " : "",
                      within_subject(keys) ? within_subject(keys) : keys);
    return words.data;
}
