#include "kontrak/runtime/story.h"

#include "kontrak/mock/account.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SENTENCES = 12 };

struct moment {
    double time;
    const char *sentence;
};

struct story {
    struct arena *arena;
    struct moment *moments;
    size_t count;
};

static void add(struct story *story, double time, const char *sentence)
{
    ARENA_PUSH(story->arena, story->moments, story->count, ((struct moment){time, sentence}));
}

static bool has_call_during(const struct account *account, const struct move *move)
{
    for (size_t i = 0; i < account->call_count; i++)
        if (account->calls[i]->exchange->started >= move->started &&
            account->calls[i]->exchange->started <= move->finished)
            return true;
    return false;
}

static const char *end_of(struct arena *arena, const struct move *move)
{
    if (move->status)
        return arena_printf(arena, "got %d", move->status);
    return move->exchange && move->exchange->hangs_up ? "hung up" : "got no response";
}

static void add_request(struct story *story, const struct move *move, const struct account *account,
                        size_t number)
{
    const char *what = move->role == ROLE_WEBHOOK ? "an event" : "the request";
    const char *end = end_of(story->arena, move);

    if (move->role == ROLE_REQUEST && number > 0)
        what = "it again";
    if (!has_call_during(account, move)) {
        add(story, move->finished, arena_printf(story->arena, "the caller sent %s and %s", what, end));
        return;
    }
    add(story, move->started, arena_printf(story->arena, "the caller sent %s", what));
    add(story, move->finished, arena_printf(story->arena, "the caller %s", end));
}

static const char *effect_of(const struct account *account, size_t index)
{
    const struct dependency_call *call = account->calls[index];

    if (!call->is_applied)
        return "was not applied";
    if (!call->has_effect)
        return "came with a known key and had no new effect";
    for (size_t i = 0; i < index; i++) {
        if (account->calls[i]->route != call->route || !account->calls[i]->has_effect)
            continue;
        return call->exchange->key ? "was applied again, under another key"
                                   : "was applied again, with no key";
    }
    return "was applied";
}

static void add_call(struct story *story, const struct account *account, size_t index)
{
    const struct dependency_call *call = account->calls[index];
    const char *end = "";

    if (!call->route)
        return;
    if (call->is_held || call->response.kind == MOCK_DELAY)
        end = ", and held";
    else if (call->response.kind == MOCK_LOST)
        end = ", but its response was lost";
    else if (call->response.kind == MOCK_STALL)
        end = ", but got no response";
    else if (call->response.kind == MOCK_DROP)
        end = ", and its connection was closed";
    else if (!call->is_applied)
        end = arena_printf(story->arena, ", and got %d", call->exchange->status);
    add(story, call->exchange->started,
        arena_printf(story->arena, "%s %s%s", call->route->name, effect_of(account, index), end));
    if (call->is_held && call->exchange->status)
        add(story, call->exchange->finished,
            arena_printf(story->arena, "the held call got %d", call->exchange->status));
}

static int by_time(const void *a, const void *b)
{
    double first = ((const struct moment *)a)->time, second = ((const struct moment *)b)->time;

    return (first > second) - (first < second);
}

static const char *tell(const struct story *story)
{
    struct buffer text = buffer_new(story->arena);
    size_t at = 0;

    for (size_t told = 0; at < story->count && told < MAX_SENTENCES; told++) {
        const char *sentence = story->moments[at].sentence;
        size_t times = 0;

        for (; at < story->count && strcmp(story->moments[at].sentence, sentence) == 0; at++)
            times++;
        buffer_printf(&text, "%s%s", told ? "; " : "", sentence);
        if (times > 1)
            buffer_printf(&text, " (%zu times)", times);
    }
    if (at + 1 < story->count)
        buffer_add_string(&text, "; …");
    if (at < story->count)
        buffer_printf(&text, "; %s", story->moments[story->count - 1].sentence);
    return text.data;
}

const char *story_of(struct arena *arena, const struct history *history, const struct actor *actor)
{
    struct story story = {.arena = arena};
    size_t requests = 0;

    FOR_MOVES (move, history) {
        bool is_request = move->role == ROLE_REQUEST || move->role == ROLE_WEBHOOK;

        if (is_request && strcmp(move->ref, actor->intent->ref) == 0)
            add_request(&story, move, actor->account, requests++);
        else if (move->role == ROLE_HOOK && move->exchange && move_is_named(move, "crash"))
            add(&story, move->started, "the target was killed");
    }
    for (size_t i = 0; i < actor->account->call_count; i++)
        add_call(&story, actor->account, i);
    if (story.count > 0)
        qsort(story.moments, story.count, sizeof *story.moments, by_time);
    return tell(&story);
}
