#include "kontrak/runtime/story.h"

#include "kontrak/mock/account.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SENTENCES = 12, MAX_DRAWN = 40 };

/* A request, its end, or both if nothing came between them. With no `from`, the target's own end. */
struct moment {
    double time;
    const char *sentence;
    const char *from, *to;
    const char *request, *note;
    int status;          /* of the response */
    const char *silence; /* in its place */
};

struct telling {
    struct arena *arena;
    const struct account *account;
    struct moment *moments;
    size_t count;
};

static void add(struct telling *telling, struct moment moment)
{
    ARENA_PUSH(telling->arena, telling->moments, telling->count, moment);
}

/* Something came between the request and its end. */
static void add_apart(struct telling *telling, struct moment whole, double ended, const char *ending)
{
    add(telling,
        (struct moment){whole.time, whole.sentence, whole.from, whole.to, whole.request, .note = whole.note});
    if (ended > 0)
        add(telling, (struct moment){ended, ending, whole.from, whole.to, .status = whole.status,
                                     .silence = whole.silence});
}

static bool has_call_during(const struct account *account, const struct move *move)
{
    for (size_t i = 0; i < account->call_count; i++)
        if (account->calls[i]->exchange->started >= move->started &&
            account->calls[i]->exchange->started <= move->finished)
            return true;
    return false;
}

static void add_request(struct telling *telling, const struct move *move, bool is_repeat)
{
    struct arena *arena = telling->arena;
    struct moment moment = {move->started, .from = "caller", .to = "target", .request = "the request",
                            .status = move->status};
    const char *end = arena_printf(arena, "got %d", move->status);

    if (move->role == ROLE_WEBHOOK)
        moment.request = "an event";
    else if (is_repeat)
        moment.request = "the request again";
    if (!move->status) {
        bool has_hung_up = move->exchange && move->exchange->hangs_up;

        moment.silence = has_hung_up ? "hung up" : "no response";
        end = has_hung_up ? "hung up" : "got no response";
    }
    moment.sentence = arena_printf(arena, "the caller sent %s", moment.request);
    if (has_call_during(telling->account, move)) {
        add_apart(telling, moment, move->finished, arena_printf(arena, "the caller %s", end));
        return;
    }
    moment.sentence = arena_printf(arena, "%s and %s", moment.sentence, end);
    add(telling, moment);
}

static const char *effect_of(const struct account *account, size_t index)
{
    const struct dependency_call *call = account->calls[index];

    if (!call->is_applied)
        return "not applied";
    if (!call->has_effect)
        return "known by its key";
    for (size_t i = 0; i < index; i++) {
        if (account->calls[i]->route != call->route || !account->calls[i]->has_effect)
            continue;
        return call->exchange->key ? "applied again, under another key" : "applied again, with no key";
    }
    return "applied";
}

static void add_call(struct telling *telling, size_t index)
{
    const struct dependency_call *call = telling->account->calls[index];
    const struct exchange *exchange = call->exchange;
    const char *name = call->route->name, *end = "";
    struct arena *arena = telling->arena;
    struct moment moment = {exchange->started,
                            .from = "target",
                            .to = arena_copy(arena, name, strcspn(name, ".")),
                            .request = name,
                            .note = effect_of(telling->account, index),
                            .status = exchange->status};
    bool waits = call->is_held || call->response.kind == MOCK_DELAY || call->response.kind == MOCK_STALL;

    if (!exchange->status)
        moment.silence = waits ? "no response" : "connection closed";
    if (waits)
        end = call->response.kind == MOCK_STALL ? " and stalled" : " and held";
    else if (call->response.kind == MOCK_LOST)
        end = ", but its response was lost";
    else if (call->response.kind == MOCK_DROP)
        end = ", and its connection was closed";
    else if (!call->is_applied)
        end = arena_printf(arena, ", and got %d", exchange->status);
    moment.sentence = arena_printf(arena, "%s was %s%s", name, moment.note, end);
    if (!waits)
        add(telling, moment);
    else if (exchange->status)
        add_apart(telling, moment, exchange->finished,
                  arena_printf(arena, "that call got %d", exchange->status));
    else
        add_apart(telling, moment, exchange->finished, "that call ended with no response");
}

static int by_time(const void *a, const void *b)
{
    double first = ((const struct moment *)a)->time, second = ((const struct moment *)b)->time;

    return (first > second) - (first < second);
}

static void set_text(struct arena *arena, struct value *map, const char *key, const char *text)
{
    if (text)
        value_set(arena, map, key, value_string(arena, text));
}

static const struct value *drawn(struct arena *arena, const struct moment *moment, size_t times)
{
    struct value *item = value_map(arena);

    set_text(arena, item, "from", moment->from);
    set_text(arena, item, "to", moment->to);
    set_text(arena, item, "request", moment->request);
    set_text(arena, item, "note", moment->note);
    set_text(arena, item, "silence", moment->silence);
    if (moment->status)
        value_set(arena, item, "status", value_integer(arena, moment->status));
    if (times > 1)
        value_set(arena, item, "times", value_integer(arena, (long long)times));
    return item;
}

static struct story tell(const struct telling *telling)
{
    struct buffer text = buffer_new(telling->arena);
    struct value *figure = value_list(telling->arena);
    size_t at = 0;

    for (size_t told = 0; at < telling->count; told++) {
        const struct moment *moment = &telling->moments[at];
        size_t times = 0;

        for (; at < telling->count && strcmp(telling->moments[at].sentence, moment->sentence) == 0; at++)
            times++;
        if (told < MAX_DRAWN)
            value_append(telling->arena, figure, drawn(telling->arena, moment, times));
        if (told >= MAX_SENTENCES && at < telling->count)
            continue;
        buffer_printf(&text, "%s%s%s", told ? "; " : "", told > MAX_SENTENCES ? "…; " : "", moment->sentence);
        if (times > 1)
            buffer_printf(&text, " (%zu times)", times);
    }
    return (struct story){text.data, figure};
}

struct story story_of(struct arena *arena, const struct history *history, const struct actor *actor)
{
    struct telling telling = {arena, .account = actor->account};
    double first_sent = INFINITY;

    /* The history is in the order of the responses. */
    FOR_MOVES (move, history)
        if (move->role == ROLE_REQUEST && strcmp(move->ref, actor->intent->ref) == 0)
            first_sent = fmin(first_sent, move->started);
    FOR_MOVES (move, history) {
        bool is_request = move->role == ROLE_REQUEST || move->role == ROLE_WEBHOOK ||
                          move->role == ROLE_SEND || move->role == ROLE_ACTION || move->role == ROLE_UPDATE;

        if (is_request && strcmp(move->ref, actor->intent->ref) == 0)
            add_request(&telling, move, move->role == ROLE_REQUEST && move->started > first_sent);
        else if (move->role == ROLE_HOOK && move->exchange && move_is_named(move, "crash"))
            add(&telling, (struct moment){move->started, "the target was killed", .note = "killed"});
    }
    for (size_t i = 0; i < actor->account->call_count; i++)
        if (actor->account->calls[i]->route)
            add_call(&telling, i);
    if (telling.count > 0)
        qsort(telling.moments, telling.count, sizeof *telling.moments, by_time);
    return tell(&telling);
}
