/* Calls that wait. They share one timerfd, since libevent's own timers can be some milliseconds late. */
#include "parts.h"

#include "kontrak/base/clock.h"

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Setting the timer also clears its last expiry, so it is never read. */
static void set_timer(const struct demo *demo)
{
    const struct call *first = TAILQ_FIRST(&demo->held);
    double due = first ? first->due : 0;
    time_t seconds = (time_t)due;
    struct itimerspec when = {.it_value = {seconds, (long)((due - (double)seconds) * 1e9)}};

    timerfd_settime(event_get_fd(demo->timer), TFD_TIMER_ABSTIME, &when, NULL);
}

static struct call *take_first(struct demo *demo)
{
    struct call *call = TAILQ_FIRST(&demo->held);

    TAILQ_REMOVE(&demo->held, call, queue);
    return call;
}

static void resume_due_calls(evutil_socket_t fd, short events, void *context)
{
    struct demo *demo = context;
    double now = clock_monotonic();

    (void)fd;
    (void)events;
    while (!TAILQ_EMPTY(&demo->held) && TAILQ_FIRST(&demo->held)->due <= now) {
        struct call *call = take_first(demo);

        demo_finish(call, call->resume(call));
    }
    set_timer(demo);
}

struct response demo_hold(struct call *call, double seconds, call_step *resume)
{
    struct demo *demo = call->demo;
    struct call *earlier = TAILQ_LAST(&demo->held, call_queue);

    call->due = clock_monotonic() + seconds;
    call->resume = resume;
    while (earlier && earlier->due > call->due)
        earlier = TAILQ_PREV(earlier, call_queue, queue);
    if (earlier) {
        TAILQ_INSERT_AFTER(&demo->held, earlier, call, queue);
    } else {
        TAILQ_INSERT_HEAD(&demo->held, call, queue);
        set_timer(demo);
    }
    return (struct response){0};
}

int demo_hold_start(struct demo *demo, struct error *err)
{
    int fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);

    if (fd < 0)
        return error_set(err, "the demo cannot make a timer: %s", strerror(errno));
    demo->timer = must_have(event_new(demo->loop, fd, EV_READ | EV_PERSIST, resume_due_calls, demo));
    event_add(demo->timer, NULL);
    return 0;
}

void demo_hold_stop(struct demo *demo)
{
    if (!demo->timer)
        return;
    while (!TAILQ_EMPTY(&demo->held)) {
        struct call *call = take_first(demo);

        demo_finish(call, demo_refuse(call, PROBLEM_STOPPING));
    }

    int fd = event_get_fd(demo->timer);

    event_free(demo->timer);
    close(fd);
}
