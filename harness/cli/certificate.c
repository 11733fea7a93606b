/* certify and verify. */
#include "cli.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/kept.h"
#include "kontrak/data/document.h"
#include "kontrak/policy/policy.h"
#include "kontrak/reports/report.h"
#include "kontrak/result/field.h"
#include "kontrak/result/stored.h"
#include "kontrak/result/verdict.h"
#include "kontrak/sign/dsse.h"

static const char payload_type[] = "application/vnd.kontrak.result+json";

static int read_inputs(struct source *file, const struct dsse_key **key, struct invocation *invocation,
                       bool is_signing)
{
    const char *path = flag_text(invocation, FLAG_KEY);
    size_t limit = is_signing ? RESULT_MAX_BYTES : RESULT_MAX_BYTES / 2 * 3;

    if (!path)
        return error_set(&invocation->err, "give the Ed25519 %s key with --key PEM",
                         is_signing ? "private" : "public");
    if (dsse_key_read(key, invocation->arena, path, is_signing, &invocation->err) < 0)
        return -1;
    return document_text(file, invocation->arena, invocation->operands[0], limit, &invocation->err);
}

static int check_passed(const json_t *result, struct error *err)
{
    if (json_object_get(result, "interrupted"))
        return error_set(err, "the run was interrupted");
    if (!field_is(result, "verdict", "pass"))
        return error_set(err, "its verdict is %s, not pass", field_text(result, "verdict"));
    if (field_number(json_object_get(result, "shard"), "count") > 1)
        return error_set(err, "it is only one shard; merge them all with kontrak report");
    return 0;
}

/* A refusal is not a usage error. */
static int refuse(const struct invocation *invocation, const char *what)
{
    struct error refusal;

    error_format(&refusal, (struct place){0}, "%s %s: %s", invocation->operands[0], what,
                 invocation->err.cause);
    fputs(error_render(invocation->arena, &refusal), stderr);
    return EXIT_FAILED;
}

int command_certify(struct invocation *invocation)
{
    const struct dsse_key *key;
    struct source *file = ARENA_NEW(invocation->arena, struct source);
    json_t *result;

    if (read_inputs(file, &key, invocation, true) < 0 ||
        stored_result(&result, invocation->arena, file, &invocation->err) < 0)
        return -1;
    if (check_passed(result, &invocation->err) < 0)
        return refuse(invocation, "cannot be certified");

    json_t *envelope = dsse_seal(key, payload_type, file->text);

    json_dumpf(envelope, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(envelope);
    return EXIT_PASSED;
}

/* What the flags of verify ask of a result, beyond a good signature. */
struct demands {
    struct policy policy; /* its layer is NULL if there is none */
    double max_age;       /* 0 for any */
};

static int read_demands(struct demands *out, struct invocation *invocation)
{
    const struct value *files = invocation->flags[FLAG_POLICY];
    const char *max_age = flag_text(invocation, FLAG_MAX_AGE);

    *out = (struct demands){0};
    if (max_age && (!duration_parse(&out->max_age, max_age) || out->max_age <= 0))
        return error_set(&invocation->err, "--max-age takes a duration above zero, such as 24h or 30d");
    if (!files)
        return 0;
    return policy_load(&out->policy, invocation->arena, flag_texts(invocation, FLAG_POLICY), files->count,
                       &invocation->err);
}

static int decide(struct invocation *invocation, const struct demands *demands, const json_t *result,
                  const char *key_id)
{
    struct arena *arena = invocation->arena;
    json_t *causes = json_kept(arena, json_array()), *weaknesses;

    if (result_weaknesses(&weaknesses, arena, result, &invocation->err) < 0)
        return -1;
    if (demands->policy.layer)
        policy_judge(causes, arena, &demands->policy, result);
    if (demands->max_age > 0)
        policy_judge_age(causes, arena, result, demands->max_age, clock_unix());

    struct certificate certificate = {result, key_id, weaknesses, causes, demands->policy.layer != NULL};

    report_certificate(stdout, &certificate);
    fflush(stdout);
    report_refusal(stderr, causes);
    return json_array_size(causes) > 0 ? EXIT_FAILED : EXIT_PASSED;
}

int command_verify(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct error *err = &invocation->err;
    struct source file, payload = {.path = "its payload"};
    const struct dsse_key *key;
    struct demands demands;
    json_t *envelope, *result;

    if (read_inputs(&file, &key, invocation, false) < 0 || read_demands(&demands, invocation) < 0)
        return -1;
    if (stored_parse(&envelope, arena, &file, err) < 0 ||
        dsse_open(&payload.text, arena, envelope, key, payload_type, err) < 0 ||
        stored_result(&result, arena, &payload, err) < 0 || check_passed(result, err) < 0)
        return refuse(invocation, "is not a valid certificate");
    return decide(invocation, &demands, result, dsse_key_id(arena, key));
}
