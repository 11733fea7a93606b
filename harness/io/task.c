/* A task is begun by ucontext, and from then on entered and left by _longjmp(), because swapcontext() makes a
 * system call each time. The fortified _longjmp() would refuse to go to another stack. */
#undef _FORTIFY_SOURCE
#include "kontrak/io/task.h"

#include "kontrak/base/arena.h"
#include "kontrak/base/clock.h"

#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/timerfd.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
enum { STACK_BYTES = 2 << 20 };
#else
#define __sanitizer_start_switch_fiber(...) ((void)0)  // NOLINT: stands in for the sanitizer's own name
#define __sanitizer_finish_switch_fiber(...) ((void)0) // NOLINT
enum { STACK_BYTES = 256 << 10 };
#endif

enum { GUARD_BYTES = 32 << 10, CALLBACKS_BETWEEN_POLLS = 256 };

static const double SHORTEST_STALL = 0.1, SECONDS_BETWEEN_POLLS = 0.05;

/* While it has any timeout, libevent sets a kernel timer anew in each turn of its loop. So it gets a wait's
 * end only once that is near, and most, such as a request's timeout, never are. */
static const double NEAR_SECONDS = 1;
enum { NANOSECONDS_BETWEEN_LOOKS = 500000000 };

struct task {
    jmp_buf place;
    char *stack;
    struct event *resume;
    task_function *function;
    void *argument;
    struct task_group *group;
    struct waiters *waiting_in;
    struct task *next_waiter;
    double far_end; /* of its wait, until libevent has it; else 0 */
    bool was_woken, is_timed, is_shielded, has_begun, has_ended;
    LIST_ENTRY(task) siblings;
};

static struct {
    struct event_base *loop;
    ucontext_t beginning; /* of the latest task to begin */
    jmp_buf place;
    const void *stack;
    size_t stack_size;
    struct task *current;
    LIST_HEAD(, task) tasks;
    volatile sig_atomic_t is_interrupted;
    double stalled, resumed, polled;
} scheduler;

struct event_base *task_loop(void)
{
    return scheduler.loop;
}

static void leave_queue(struct task *task)
{
    struct waiters *waiters = task->waiting_in;
    struct task **link = &waiters->first, *previous = NULL;

    while (*link != task) {
        previous = *link;
        link = &previous->next_waiter;
    }
    *link = task->next_waiter;
    if (waiters->last == task)
        waiters->last = previous;
    task->waiting_in = NULL;
    task->far_end = 0;
}

static void wake(struct task *task)
{
    leave_queue(task);
    task->was_woken = true;
    event_active(task->resume, EV_TIMEOUT, 0);
}

void task_wake_all(struct waiters *waiters)
{
    while (waiters->first)
        wake(waiters->first);
}

static void start(void)
{
    struct task *task = scheduler.current;

    __sanitizer_finish_switch_fiber(NULL, &scheduler.stack, &scheduler.stack_size);
    task->function(task->argument);
    task->has_ended = true;
    __sanitizer_start_switch_fiber(NULL, scheduler.stack, scheduler.stack_size);
    _longjmp(scheduler.place, 1);
}

/* Returns once the task waits or has ended. */
static void enter(struct task *task)
{
    if (_setjmp(scheduler.place) != 0)
        return;
    if (task->has_begun)
        _longjmp(task->place, 1);
    task->has_begun = true;
    getcontext(&scheduler.beginning);
    scheduler.beginning.uc_stack = (stack_t){.ss_sp = task->stack + GUARD_BYTES, .ss_size = STACK_BYTES};
    makecontext(&scheduler.beginning, start, 0);
    setcontext(&scheduler.beginning);
}

/* Returns once the task is entered again. */
static void leave(struct task *task)
{
    if (_setjmp(task->place) == 0)
        _longjmp(scheduler.place, 1);
}

static void destroy(struct task *task)
{
    task->group->running--;
    task_wake_all(&task->group->changed);
    LIST_REMOVE(task, siblings);
    event_free(task->resume);
    munmap(task->stack, GUARD_BYTES + STACK_BYTES);
    free(task);
}

double tasks_stalled(void)
{
    double running = scheduler.current ? clock_coarse() - scheduler.resumed : 0;

    return scheduler.stalled + (running < SHORTEST_STALL ? 0 : running);
}

static void on_resume(evutil_socket_t unused, short events, void *argument)
{
    struct task *task = argument;
    void *frames __attribute__((unused)) = NULL;

    (void)unused, (void)events;
    if (task->waiting_in)
        leave_queue(task);
    scheduler.current = task;
    scheduler.resumed = clock_coarse();
    __sanitizer_start_switch_fiber(&frames, task->stack + GUARD_BYTES, STACK_BYTES);
    enter(task);
    __sanitizer_finish_switch_fiber(frames, NULL, NULL);
    scheduler.stalled = tasks_stalled();
    scheduler.current = NULL;
    /* libevent could see to this, but would read the precise clock after every callback. */
    if (clock_coarse() - scheduler.polled > SECONDS_BETWEEN_POLLS) {
        scheduler.polled = clock_coarse();
        event_base_loopcontinue(scheduler.loop);
    }
    if (task->has_ended)
        destroy(task);
}

void task_spawn(struct task_group *group, task_function *function, void *argument)
{
    struct task *task = must_have(calloc(1, sizeof *task));
    void *stack = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

    task->stack = must_have(stack == MAP_FAILED ? NULL : stack); // NOLINT(performance-no-int-to-ptr)
    mprotect(task->stack, GUARD_BYTES, PROT_NONE);
    task->function = function;
    task->argument = argument;
    task->group = group;
    task->is_shielded = scheduler.current && scheduler.current->is_shielded;
    task->resume = must_have(event_new(scheduler.loop, -1, 0, on_resume, task));
    LIST_INSERT_HEAD(&scheduler.tasks, task, siblings);
    group->running++;
    event_active(task->resume, EV_TIMEOUT, 0);
}

static void end_wait_in(struct task *task, double seconds)
{
    double whole, fraction = modf(fmax(seconds, 0), &whole);

    task->far_end = 0;
    event_add(task->resume, &(struct timeval){(time_t)whole, (suseconds_t)(fraction * 1e6)});
}

static void on_look_ahead(evutil_socket_t timer, short events, void *nothing)
{
    struct task *task;
    uint64_t ticks;

    (void)events, (void)nothing;
    if (read(timer, &ticks, sizeof ticks) < 0)
        return;
    LIST_FOREACH (task, &scheduler.tasks, siblings)
        if (task->far_end > 0 && task->far_end - clock_monotonic() <= NEAR_SECONDS)
            end_wait_in(task, task->far_end - clock_monotonic());
}

static bool suspend(struct waiters *waiters, bool is_timed)
{
    struct task *task = scheduler.current;
    void *frames __attribute__((unused)) = NULL;

    task->waiting_in = waiters;
    task->next_waiter = NULL;
    task->was_woken = false;
    task->is_timed = is_timed;
    *(waiters->last ? &waiters->last->next_waiter : &waiters->first) = task;
    waiters->last = task;
    __sanitizer_start_switch_fiber(&frames, scheduler.stack, scheduler.stack_size);
    leave(task);
    __sanitizer_finish_switch_fiber(frames, NULL, NULL);
    return task->was_woken;
}

bool task_wait(struct waiters *waiters, double seconds)
{
    if (task_is_interrupted())
        return false;
    if (seconds > NEAR_SECONDS)
        scheduler.current->far_end = clock_monotonic() + seconds;
    else
        end_wait_in(scheduler.current, seconds);
    return suspend(waiters, true);
}

bool task_sleep(double seconds)
{
    struct waiters nobody = {0};

    if (seconds > 0)
        task_wait(&nobody, seconds);
    return !task_is_interrupted();
}

void task_group_wait(struct task_group *group, size_t at_most)
{
    while (group->running > at_most)
        suspend(&group->changed, false);
}

void semaphore_acquire(struct semaphore *semaphore)
{
    if (semaphore->inside < semaphore->capacity)
        semaphore->inside++;
    else
        suspend(&semaphore->queue, false);
}

void semaphore_release(struct semaphore *semaphore)
{
    /* The place is handed over, so that no newcomer can jump the queue. */
    if (semaphore->queue.first && semaphore->inside <= semaphore->capacity)
        wake(semaphore->queue.first);
    else
        semaphore->inside--;
}

void tasks_flag_interrupt(void)
{
    scheduler.is_interrupted = true;
}

void tasks_interrupt(void)
{
    struct task *task;

    scheduler.is_interrupted = true;
    LIST_FOREACH (task, &scheduler.tasks, siblings)
        if (task->waiting_in && task->is_timed && !task->is_shielded)
            event_active(task->resume, EV_TIMEOUT, 0);
}

bool task_is_interrupted(void)
{
    return scheduler.is_interrupted && !scheduler.current->is_shielded;
}

bool task_shield(bool shielded)
{
    bool was = scheduler.current->is_shielded;

    scheduler.current->is_shielded = shielded;
    return was;
}

static struct event *start_looking_ahead(void)
{
    const struct timespec period = {0, NANOSECONDS_BETWEEN_LOOKS};
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    struct event *event = must_have(
        timer < 0 ? NULL : event_new(scheduler.loop, timer, EV_READ | EV_PERSIST, on_look_ahead, NULL));

    timerfd_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
    event_add(event, NULL);
    return event;
}

void tasks_run(task_function *function, void *argument)
{
    struct event_config *config = must_have(event_config_new());
    struct task_group group = {0};

    /* The default clock is coarse and cached, so a wait could end early. */
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
    /* libcurl drops its socket after each request, and wants it again at once. This makes one call of two. */
    event_config_set_flag(config, EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST);
    /* Against a quick target, tasks can wake one another without end. Signals and timers must still come. */
    event_config_set_max_dispatch_interval(config, NULL, CALLBACKS_BETWEEN_POLLS, 0);
    scheduler.loop = must_have(event_base_new_with_config(config));
    scheduler.is_interrupted = false;
    event_config_free(config);

    struct event *looking_ahead = start_looking_ahead();

    task_spawn(&group, function, argument);
    while (group.running > 0)
        event_base_loop(scheduler.loop, EVLOOP_ONCE);
    int timer = event_get_fd(looking_ahead);

    event_free(looking_ahead);
    close(timer);
    event_base_free(scheduler.loop);
    scheduler.loop = NULL;
}
