/* The order of a trial's requests, and what it tells the user. */
#include "parts.h"

#include "kontrak/base/random.h"
#include "kontrak/data/template.h"
#include "kontrak/io/interrupt.h"
#include "kontrak/io/task.h"

#include <stdlib.h>
#include <string.h>

enum { REF_LENGTH = 20, TIMEOUT_SECONDS = 10 };

/* Templates read the environment, so the command's own values go there. */
static int export_settings(const struct trial *trial, struct error *err)
{
    FOR_MEMBERS (setting, trial->curl->settings) {
        struct bytes text;

        if (template_text(&text, trial->arena, setting->value, &(struct scope){0}, NULL, err) < 0)
            return -1;
        setenv(setting->key->text, text.data, true);
    }
    return 0;
}

static int declare_secrets(const struct trial *trial, struct error *err)
{
    FOR_ITEMS (secret, trial->curl->hidden) {
        struct bytes text;

        if (template_text(&text, trial->arena, secret, &(struct scope){0}, NULL, err) < 0)
            return -1;
        secrets_add(trial->curl->secrets, text);
    }
    return 0;
}

static int read_target(struct trial *trial, struct error *err)
{
    const struct value *tls = NULL;
    struct bytes url;

    if (template_text(&url, trial->arena, trial->curl->base_url, &(struct scope){0}, NULL, err) < 0 ||
        (trial->curl->tls &&
         template_fill(&tls, trial->arena, trial->curl->tls, &(struct scope){0}, err) < 0))
        return -1;
    trial->base_url = arena_copy(trial->arena, url.data, url.length - text_ends_with(url.data, "/"));
    if (!url_origin(&trial->origin, trial->arena, trial->base_url))
        return error_set(err, "the command's address is not an http or https URL");
    trial->settings = (struct http_settings){
        value_text(value_get(tls, "ca")), value_text(value_get(tls, "cert")),
        value_text(value_get(tls, "key")), value_is_true(value_get(tls, "insecure")), TIMEOUT_SECONDS};
    return 0;
}

static struct outgoing outgoing_of(const struct trial *trial, size_t write)
{
    return (struct outgoing){.request = trial->curl->request,
                             .ref = trial->writes[write].ref,
                             .is_write = true,
                             .is_broken = write == WRITE_BROKEN};
}

int trial_new(struct trial **out, struct arena *arena, const struct curl_draft *curl, struct error *err)
{
    struct trial *trial = *out = ARENA_NEW(arena, struct trial);
    struct exchange *unsent;

    if (value_get(curl->auth, "signature"))
        return error_set(err, "--try cannot sign this request, since the command does not hold the key; "
                              "draft it without --try");
    *trial = (struct trial){.arena = arena, .curl = curl};
    for (size_t i = 0; i < WRITE_COUNT; i++)
        trial->writes[i].ref = random_alphanumeric(arena, REF_LENGTH);
    trial->writes[WRITE_TWIN].ref = trial->writes[WRITE_FIRST].ref;

    struct outgoing first = outgoing_of(trial, WRITE_FIRST);

    if (export_settings(trial, err) == 0 && declare_secrets(trial, err) == 0 &&
        read_target(trial, err) == 0 && trial_compose(&unsent, trial, &first, err) == 0)
        return 0;
    /* The line of the command may hold a credential. */
    err->place = (struct place){0};
    return -1;
}

static bool sends_broken_body(const struct trial *trial)
{
    return value_count(value_get(trial->curl->request, "json")) > 0;
}

static const char *uploads_of(const struct trial *trial)
{
    struct buffer lines = buffer_new(trial->arena);

    FOR_MEMBERS (part, value_get(trial->curl->request, "multipart"))
        if (value_get(part->value, "file"))
            buffer_printf(&lines, "    each with the file %s\n",
                          trial_quote(trial, value_bytes(value_get(part->value, "file"))));
    return lines.data;
}

const char *trial_plan(const struct trial *trial)
{
    const char *method = value_text(value_get(trial->curl->request, "method"));

    return arena_printf(
        trial->arena,
        "Sending to %s, with the command's credentials:\n"
        "  %s %s as drafted, 3 times, which may make 3 real resources\n%s%s"
        "  at most %d GETs of that collection and of what was made\n",
        trial->origin.text, method ? method : "POST",
        trial_quote(trial, value_bytes(value_get(trial->curl->request, "path"))), uploads_of(trial),
        sends_broken_body(trial) ? "  the same once with broken JSON, to see an error\n" : "", MAX_READS);
}

static bool repeats_first(const struct trial *trial, const struct write *write)
{
    const struct write *first = &trial->writes[WRITE_FIRST];

    if (write != &trial->writes[WRITE_TWIN])
        return false;
    if (write->id && first->id)
        return value_equal(write->id, first->id);
    return template_mentions(value_get(trial->curl->request, "path"), "ref");
}

const char *trial_left_behind(const struct trial *trial)
{
    struct buffer lines = buffer_new(trial->arena);

    for (const struct write *write = trial->writes; write < trial->writes + WRITE_COUNT; write++) {
        const struct exchange *exchange = write->exchange;

        if (!exchange || !(exchange->was_sent || exchange->status > 0) || exchange->status / 100 == 4 ||
            repeats_first(trial, write))
            continue;
        buffer_printf(&lines, "  %s %s", is_success(exchange) ? "a new" : "perhaps a new", trial->curl->noun);
        if (write->id)
            buffer_printf(&lines, ", id %s", trial_quote(trial, value_bytes(write->id)));
        if (template_mentions(trial->curl->request, "ref"))
            buffer_printf(&lines, ", ref %s", write->ref);
        buffer_add_char(&lines, '\n');
    }
    if (lines.length == 0)
        return "Nothing was left on the target.\n";
    return arena_printf(trial->arena, "Left on the target, for you to remove:\n%s", lines.data);
}

static struct exchange *send_write(struct trial *trial, size_t write)
{
    struct outgoing outgoing = outgoing_of(trial, write);

    return trial->writes[write].exchange = trial_send(trial, &outgoing);
}

static int expect_success(const struct trial *trial, const struct exchange *exchange, const char *which,
                          struct error *err)
{
    if (is_success(exchange))
        return 0;
    if (exchange->status == 0)
        return error_set(
            err, "%s got no response: %s", which,
            trial_quote(trial, bytes_of(exchange->failure ? exchange->failure : "it was not sent")));
    return error_set(err, "%s got a %d: %s; without --try, init prints the draft for you to fix", which,
                     exchange->status, trial_quote(trial, exchange->response.body));
}

static int observe(struct observed *observed, struct trial *trial, struct error *err)
{
    const struct exchange *first = send_write(trial, WRITE_FIRST);

    if (expect_success(trial, first, "the drafted request", err) < 0)
        return -1;
    trial->early_list = trial_send(trial, &(struct outgoing){.request = trial->curl->collection});
    if (expect_success(trial, send_write(trial, WRITE_OTHER),
                       "the second request, which may repeat a value that must be unique,", err) < 0)
        return -1;
    send_write(trial, WRITE_TWIN);
    if (first->status == trial->writes[WRITE_OTHER].exchange->status)
        observed->success = value_integer(trial->arena, first->status);
    observe_resource(observed, trial);
    observe_ids(observed, trial);
    observe_effects(observed, trial);
    if (sends_broken_body(trial))
        send_write(trial, WRITE_BROKEN);
    observe_errors(observed, trial);
    return 0;
}

struct errand {
    struct observed *observed;
    struct trial *trial;
    struct error *err;
    int rc;
};

static void run_in_task(void *argument)
{
    struct errand *errand = argument;
    struct arena *connections = arena_new();

    interrupts_catch(connections);
    errand->trial->client = http_client_new(connections, &errand->trial->settings);
    errand->rc = observe(errand->observed, errand->trial, errand->err);
    if (task_is_interrupted())
        errand->rc = error_set(errand->err, "the trial was interrupted");
    arena_free(connections);
}

int trial_run(struct observed *out, struct trial *trial, struct error *err)
{
    struct errand errand = {out, trial, err, 0};

    *out = (struct observed){0};
    tasks_run(run_in_task, &errand);
    return errand.rc;
}
