#include "kontrak/base/clock.h"
#include "kontrak/base/file.h"
#include "kontrak/client/action.h"
#include "kontrak/data/json.h"
#include "kontrak/io/child.h"
#include "kontrak/model/evidence.h"
#include "kontrak/secrets/names.h"
#include "learning.h"

#include <ctype.h>
#include <string.h>

enum { MAX_TOKEN_BYTES = 64 << 10, LONGEST_QUOTED = 200 };

static struct bytes trimmed(struct arena *arena, struct bytes text)
{
    while (text.length > 0 && isspace((unsigned char)text.data[text.length - 1]))
        text.length--;
    while (text.length > 0 && isspace((unsigned char)*text.data)) {
        text.data++;
        text.length--;
    }
    return (struct bytes){arena_copy(arena, text.data, text.length), text.length};
}

/* A long one is not shown in part, since half a secret would not be recognised later. */
static const char *quoted(struct arena *arena, const struct value *value)
{
    const char *text = json_text(arena, value);

    return strlen(text) <= LONGEST_QUOTED ? text : "a long text";
}

static int refuse(struct arena *arena, const struct value *written, const struct value *filled,
                  const struct scope *scope, struct error *err)
{
    const char *name = "an argument";
    struct template_parts parts;

    if (template_split(&parts, arena, written, err) < 0)
        return -1;
    for (size_t i = 0; i < parts.count; i++) {
        const struct value *value = parts.items[i].name ? scope_get(arena, scope, parts.items[i].name) : NULL;

        if (value && value_is_unsafe_argument(value, i == 0)) {
            name = arena_printf(arena, "${%s}", parts.items[i].name);
            filled = value;
            break;
        }
    }
    return error_at(err, written->place,
                    "the command was not run, because %s is %s: the target's text may have only letters, "
                    "digits and ._:@/+=- and may not begin an argument with -",
                    name, name_is_sensitive(bytes_of(name)) ? "[redacted]" : quoted(arena, filled));
}

int command_spell(struct child_command *out, struct exchange *exchange, const struct value *command,
                  const struct scope *scope, struct error *err)
{
    struct arena *arena = exchange->arena;
    char **words = ARENA_ARRAY(arena, char *, command->count + 1);
    struct buffer line = buffer_new(arena);

    for (size_t i = 0; i < command->count; i++) {
        const struct value *filled;

        if (template_fill(&filled, arena, command->items[i], scope, err) < 0)
            return -1;
        if (value_is_unsafe_argument(filled, true))
            return refuse(arena, command->items[i], filled, scope, err);
        struct bytes word =
            value_is_scalar(filled) ? value_bytes(filled) : bytes_of(json_text(arena, filled));

        words[i] = arena_copy(arena, word.data, word.length);
        buffer_add_string(&line, i ? " " : "");
        shell_quote(&line, word);
    }
    exchange->method = "EXEC";
    exchange->url = line.data;
    *out = (struct child_command){
        words, command->place.source ? file_folder(arena, command->place.source->path) : ".", NULL};
    return 0;
}

static void await(struct exchange *exchange, struct child *child, double max_wait)
{
    struct arena *arena = exchange->arena;

    if (!child_wait(child, max_wait) && !child->out.overflowed) {
        child_end(child);
        exchange->failure =
            task_is_interrupted() ? "the run was interrupted" : "it was still running after limits.max_wait";
    } else if (child->out.overflowed) {
        child_end(child);
        exchange->failure =
            arena_printf(arena, "its output is over %d MiB, or more than kontrak has room for",
                         CHILD_MAX_OUTPUT_BYTES >> 20);
    } else if (child->exit_status != 0) {
        struct bytes head = {child->err.text.data,
                             child->err.text.length < EXCERPT_BYTES ? child->err.text.length : EXCERPT_BYTES};
        /* What a failed auth command prints may be a token that nothing knows to redact. */
        const char *said = exchange->role == ROLE_TOKEN ? "" : trimmed(arena, head).data;

        exchange->failure =
            arena_printf(arena, "it exited with %d%s%s", child->exit_status, *said ? ": " : "", said);
    } else if (exchange->role == ROLE_TOKEN && child->out.text.length > MAX_TOKEN_BYTES) {
        exchange->failure = arena_printf(arena, "its output is over %d KiB", MAX_TOKEN_BYTES >> 10);
    } else {
        exchange->status = 200;
        exchange->response.body = trimmed(arena, buffer_bytes(&child->out.text));
        if (!exchange_json(exchange) && !exchange->unread && exchange->response.body.length > 0) {
            exchange->json = value_from_bytes(arena, exchange->response.body);
            value_distrust(exchange->json);
        }
    }
}

static void execute(struct exchange *exchange, struct run *run, const struct child_command *command)
{
    /* What a hook leaves running, such as the restarted target, lives until the run ends. */
    struct arena *lifetime = exchange->role == ROLE_HOOK ? run->arena : arena_new();
    struct child *child;
    struct error err;

    run_number(run, exchange);
    exchange->started = exchange->sent = clock_monotonic();
    if (child_start(&child, lifetime, command, &err) < 0)
        exchange->failure = arena_strdup(exchange->arena, err.cause);
    else
        await(exchange, child, run->limits.max_wait);
    child_forget_output(child);
    exchange->finished = clock_monotonic();
    if (lifetime != run->arena)
        arena_free(lifetime);
}

int command_run(struct exchange **out, struct case_context *context, enum role role,
                const struct value *command, const struct scope *scope)
{
    if (!context->run->may_execute)
        return finding_unsure(&context->finding, "the %s is a command, which needs --allow-exec",
                              role_name(role));
    struct exchange *exchange = exchange_new(role);
    struct child_command spelled;
    struct error err = {0};
    double before = clock_monotonic();

    semaphore_acquire(&context->run->commands);
    context->excused += clock_monotonic() - before;
    int rc = command_spell(&spelled, exchange, command, scope, &err) < 0
                 ? finding_error(&context->finding, &err)
                 : case_interrupted(context);

    if (rc == 0) {
        execute(exchange, context->run, &spelled);
        if (exchange->status)
            *out = exchange;
        learning_see_response(context->run, exchange, command, NULL);
        /* What a token's command prints is not yet known as a secret. */
        if (role != ROLE_TOKEN)
            context->run->show(exchange, context->run->observer);
    }
    semaphore_release(&context->run->commands);
    if (exchange->status)
        return 0;
    if (rc == 0) {
        finding_cite(&context->finding, exchange);
        finding_set(&context->finding, VERDICT_INCONCLUSIVE, "the %s command failed: %s", role_name(role),
                    exchange->failure);
    }
    exchange_release(exchange);
    return -1;
}
