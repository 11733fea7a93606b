#include "kontrak/io/lag.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/file.h"
#include "kontrak/io/task.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>

enum { TICK_MICROSECONDS = 10000, TICKS_KEPT = 16, MAX_PROC_BYTES = 4096, MAX_THREADS = 1024 };

struct thread_lag {
    long id;
    double waited;
};

static struct {
    size_t watchers, ticks;
    struct event *timer;
    double due, lateness[TICKS_KEPT];
} lag;

static void await_tick(void)
{
    lag.due = clock_monotonic() + TICK_MICROSECONDS / 1e6;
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

/* One look at a program. */
struct survey {
    struct program_lag *program;
    struct arena *arena;
    long *processes;
    size_t count;
};

static const char *read_thread(const struct survey *survey, long process, long thread, const char *name)
{
    const char *path = arena_printf(survey->arena, "/proc/%ld/task/%ld/%s", process, thread, name);
    struct error ignored = {0};
    struct bytes text;

    return file_read(&text, survey->arena, path, MAX_PROC_BYTES, &ignored) == 0 ? text.data : "";
}

static double thread_lag(const struct survey *survey, long process, long thread)
{
    struct program_lag *program = survey->program;
    char *rest;

    /* Nanoseconds on a core, and then in the queue for one. */
    (void)strtod(read_thread(survey, process, thread, "schedstat"), &rest);
    double waited = strtod(rest, NULL) / 1e9;

    for (size_t i = 0; i < program->count; i++) {
        if (program->threads[i].id == thread) {
            double before = program->threads[i].waited;

            program->threads[i].waited = waited;
            return fmax(waited - before, 0);
        }
    }
    if (program->count < MAX_THREADS)
        ARENA_PUSH(program->arena, program->threads, program->count, ((struct thread_lag){thread, waited}));
    /* A script starts a process for each attempt. Its others, which are gone, waited about as long. */
    return thread == process ? 2 * waited : waited;
}

static void add_children(struct survey *survey, long process, long thread)
{
    char *rest = arena_strdup(survey->arena, read_thread(survey, process, thread, "children"));

    for (long child; survey->count < MAX_THREADS && (child = strtol(rest, &rest, 10)) > 0;)
        ARENA_PUSH(survey->arena, survey->processes, survey->count, child);
}

/* Threads wait side by side, so the longest counts. */
static double process_lag(struct survey *survey, long process)
{
    DIR *threads = opendir(arena_printf(survey->arena, "/proc/%ld/task", process));
    double longest = 0;

    if (!threads)
        return 0;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        long thread = strtol(entry->d_name, NULL, 10);

        if (thread > 0) {
            longest = fmax(longest, thread_lag(survey, process, thread));
            add_children(survey, process, thread);
        }
    }
    closedir(threads);
    return longest;
}

double lag_of_program(struct program_lag *program, pid_t process)
{
    struct survey survey = {.program = program, .arena = arena_new()};
    double waited = 0;

    ARENA_PUSH(survey.arena, survey.processes, survey.count, process);
    for (size_t i = 0; i < survey.count; i++)
        waited += process_lag(&survey, survey.processes[i]);
    arena_free(survey.arena);
    return waited;
}
