/* The handler is our own, since libevent's would have to wait for a task that is computing. */
#include "kontrak/io/interrupt.h"

#include "kontrak/io/child.h"

#include <signal.h>
#include <unistd.h>

/* It wakes the loop, and is ignored when there is none. */
enum { WAKING_SIGNAL = SIGURG, SHELL_SIGNAL_BASE = 128 };

static volatile sig_atomic_t first_signal;

static void on_signal(int number)
{
    if (first_signal) {
        children_kill();
        _exit(SHELL_SIGNAL_BASE + number);
    }
    first_signal = number;
    tasks_flag_interrupt();
    raise(WAKING_SIGNAL);
}

static void on_waking(evutil_socket_t unused, short events, void *nothing)
{
    (void)unused, (void)events, (void)nothing;
    if (first_signal)
        tasks_interrupt();
}

static void release(void *event)
{
    event_free(event);
}

void interrupts_catch(struct arena *arena)
{
    struct event *waking = must_have(evsignal_new(task_loop(), WAKING_SIGNAL, on_waking, NULL));
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};

    event_add(waking, NULL);
    arena_defer(arena, release, waking);
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int interrupt_signal(void)
{
    return first_signal;
}
