#include "kontrak/io/lag.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/file.h"
#include "kontrak/io/task.h"

#include <math.h>
#include <stdlib.h>

enum { TICK_MICROSECONDS = 10000, TICKS_KEPT = 16, MAX_STATISTICS_BYTES = 256 };

static struct {
    size_t watchers, ticks;
    struct event *timer;
    double due, lateness[TICKS_KEPT];
} lag;

static void await_tick(void)
{
    lag.due = clock_monotonic() + TICK_MICROSECONDS / 1e6;
    event_base_update_cache_time(task_loop());
    evtimer_add(lag.timer, &(struct timeval){.tv_usec = TICK_MICROSECONDS});
}

static void on_tick(evutil_socket_t unused, short events, void *nothing)
{
    (void)unused, (void)events, (void)nothing;
    lag.lateness[lag.ticks++ % TICKS_KEPT] = clock_monotonic() - lag.due;
    await_tick();
}

static void stop_watching(void *nothing)
{
    (void)nothing;
    if (--lag.watchers == 0)
        event_free(lag.timer);
}

void lag_watch(struct arena *arena)
{
    if (lag.watchers++ == 0) {
        lag.ticks = 0;
        lag.timer = must_have(evtimer_new(task_loop(), on_tick, NULL));
        await_tick();
    }
    arena_defer(arena, stop_watching, NULL);
}

double lag_recent(void)
{
    /* The tick that is due may be stuck behind the caller. */
    double worst = fmax(clock_monotonic() - lag.due, 0);

    for (size_t i = 0; i < TICKS_KEPT && i < lag.ticks; i++)
        worst = fmax(worst, lag.lateness[i]);
    return worst;
}

double lag_of_process(pid_t process)
{
    struct arena *arena = arena_new();
    struct error ignored = {0};
    struct bytes text;
    double waited = 0;

    /* Nanoseconds on a core, and then in the queue for one. */
    if (file_read(&text, arena, arena_printf(arena, "/proc/%d/schedstat", process), MAX_STATISTICS_BYTES,
                  &ignored) == 0) {
        char *rest;

        (void)strtod(text.data, &rest);
        waited = strtod(rest, NULL) / 1e9;
    }
    arena_free(arena);
    return waited;
}
