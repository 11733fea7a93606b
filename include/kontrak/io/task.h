/* Coroutines on the process's one libevent loop. Only one runs at a time, and only a wait lets another in. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

typedef void task_function(void *argument);

struct task;

/* Tasks that wait for the same thing, first come first served. Starts zeroed. */
struct waiters {
    struct task *first, *last;
};

struct task_group {
    size_t running;
    struct waiters changed;
};

/* Lets `capacity` tasks in at a time, in the order they came. */
struct semaphore {
    size_t capacity, inside;
    struct waiters queue;
};

/* Runs the loop until `function` returns. Everything below is called from inside it. */
void tasks_run(task_function *function, void *argument);
struct event_base *task_loop(void);

/* The new task is shielded if its parent is. */
void task_spawn(struct task_group *group, task_function *function, void *argument);
/* Returns once no more than `at_most` of the group are running. */
void task_group_wait(struct task_group *group, size_t at_most);

/* False if the time ran out, or on an interrupt. */
bool task_wait(struct waiters *waiters, double seconds);
void task_wake_all(struct waiters *waiters);
/* False on an interrupt. */
bool task_sleep(double seconds);

/* Seconds so far in which one task computed for so long that the others were kept waiting. */
double tasks_stalled(void);

void semaphore_acquire(struct semaphore *semaphore);
void semaphore_release(struct semaphore *semaphore);

/* Cuts short every timed wait from now on, but for those of shielded tasks. */
void tasks_interrupt(void);
/* The part of that which a signal handler may do: tasks that are ready to run see it before the loop turns.
 */
void tasks_flag_interrupt(void);
bool task_is_interrupted(void);
/* Returns what it was. */
bool task_shield(bool shielded);
