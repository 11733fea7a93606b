/* run: [PLAY...] (for built-in checks)
 * A run of the client for each play, `repeat` times over, all overlapping. With `timed`, each play is run as
 * often as it takes to tell whether the client backs off. See `client_plays` in scenarios/shapes/client.yaml.
 */
#include "kontrak/mock/client_runner.h"
#include "kontrak/runtime/case_run.h"
#include "kontrak/runtime/fan_out.h"
#include "kontrak/script/source.h"

#include <math.h>

struct run_step {
    struct step step;
    struct play *plays; /* an `asked_wait` above 0 stands for the one that the run works out */
    size_t count, repeat;
    bool is_timed;
};

struct programme {
    struct case_run *run;
    const struct run_step *step;
    double asked_wait;
};

/* Runs of one play. */
struct wave {
    struct case_run *run;
    const struct play *play;
};

static const struct step_key keys[] = {
    {"run", "client_plays", NULL}, {"repeat", "count", NULL}, {"timed", "boolean", NULL}, {0}};

static const char *name_of(struct arena *arena, const struct value *play)
{
    struct buffer name = buffer_new(arena);

    if (value_get(play, "title"))
        return value_text(value_get(play, "title"));
    FOR_ITEMS (response, value_get(play, "responses"))
        buffer_printf(&name, "%s%s", name.length > 0 ? " then " : "", value_text(response));
    FOR_MEMBERS (setting, play)
        if (value_is_scalar(setting->value))
            buffer_printf(&name, ", %s: %s", setting->key->text, setting->value->text);
    return name.data;
}

static void parse(struct step *step, struct step_source *source)
{
    struct run_step *run = (struct run_step *)step;
    const struct value *repeat = step_take(source, "repeat");
    struct error err = {0};

    run->repeat = repeat ? value_size(repeat) : 1;
    run->is_timed = step_take_flag(source, "timed");
    FOR_ITEMS (given, source->argument) {
        const struct value *retry_after = value_get(given, "retry_after");
        struct play play = {.title = value_text(value_get(given, "title")),
                            .name = name_of(source->arena, given),
                            .cycles = value_is_true(value_get(given, "cycles")),
                            .stalls_in_body = value_is_true(value_get(given, "in_body")),
                            .asked_wait = retry_after ? 1 : 0,
                            .asked_text = value_text(value_get(given, "retry_after_text")),
                            .is_east_of_utc = value_is_true(value_get(given, "east_of_utc")),
                            .asks_by_date = value_is_text(retry_after, "date"),
                            .asks_in_lower_case = value_is_true(value_get(given, "lower_case")),
                            .revokes_token = value_is_true(value_get(given, "revokes_token"))};

        if (mock_responses_parse(&play.responses, source->arena, value_get(given, "responses"),
                                 MOCK_FOR_CLIENT, &err) < 0)
            step_refuse_at(source, err.place, "%s", err.cause);
        ARENA_PUSH(source->arena, run->plays, run->count, play);
    }
}

static void add_traits(struct traits *traits, const struct step *step)
{
    (void)step;
    if (!traits->command)
        traits->command = value_at(traits->contract->root, "client.command");
    traits->keeps_time = true;
}

/* The gap after a 429 only stands in, since it holds the second that the 429 asked for. */
static double own_first_gap(const struct history *history)
{
    const struct exchange *first = NULL;
    double after_429 = 0;

    FOR_EVIDENCE (move, history) {
        if (move->run)
            first = NULL;
        else if (move->role != ROLE_ARRIVAL)
            continue;
        else if (!first)
            first = move->exchange;
        else if (first->status == 429)
            after_429 = move->exchange->started - first->finished;
        else
            return move->exchange->started - first->finished;
    }
    return after_429;
}

static int play_in_wave(struct case_context *context, size_t index, void *argument)
{
    const struct wave *wave = argument;

    (void)index;
    return client_runner_play(&wave->run->history, context, wave->run->script->subject, wave->play);
}

/* More runs could not undo enough long waits, and a client that gives up has none to time. */
static bool is_timed_enough(const struct wave *wave)
{
    double min_delay = value_seconds(value_at(wave->run->script->subject.section, "retry.min_delay"));
    size_t retried = 0, long_waits = 0;

    FOR_EVIDENCE (move, &wave->run->history) {
        if (move->run && move->run->outage == wave->play->title) {
            retried += move->run->last_wait >= 0;
            long_waits += move->run->last_wait >= min_delay;
        }
    }
    return retried == 0 || long_waits >= LONG_WAITS_WANTED;
}

static int play_in_waves(struct case_context *context, struct wave *wave)
{
    for (size_t made = 0, size = LONG_WAITS_WANTED; made < TIMED_RUNS; made += size, size += 2) {
        if (fan_out(context, size, size, play_in_wave, wave) < 0)
            return -1;
        if (is_timed_enough(wave))
            break;
    }
    return 0;
}

static int play_one(struct case_context *context, size_t index, void *argument)
{
    const struct programme *programme = argument;
    struct play play = programme->step->plays[index % programme->step->count];

    if (play.asked_wait > 0)
        play.asked_wait = programme->asked_wait;
    if (programme->step->is_timed)
        return play_in_waves(context, &(struct wave){programme->run, &play});
    return client_runner_play(&programme->run->history, context, programme->run->script->subject, &play);
}

static const char *activity_of(const struct play *play)
{
    enum mock_kind first = mock_responses_at(&play->responses, 0).kind;

    if (play->asked_wait > 0)
        return "waiting for the client to sit out Retry-After";
    if (play->revokes_token)
        return "waiting for the client to get a new token";
    if (first == MOCK_STALL)
        return "waiting for the client to time out";
    return first == MOCK_OK ? "waiting for the client's call" : "waiting for the client to retry or give up";
}

static int run_client(struct case_run *run, const struct step *step)
{
    struct programme programme = {run, (const struct run_step *)step, ceil(own_first_gap(&run->history) + 1)};
    size_t count = programme.step->count * programme.step->repeat;

    *run->activity = activity_of(programme.step->plays);
    return fan_out(&run->context, count, count, play_one, &programme);
}

const struct step_kind run_kind = {.keys = keys,
                                   .size = sizeof(struct run_step),
                                   .activity = "running the client",
                                   .has_no_intent = true,
                                   .parse = parse,
                                   .traits = add_traits,
                                   .run = run_client};
