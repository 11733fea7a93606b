#include "kontrak/io/child.h"

#include "kontrak/io/descriptors.h"
#include "kontrak/model/memory_budget.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A child that has exited is not reaped until it is ended, so that its group's id cannot pass to a stranger.
 */
static struct child *children;
static struct event *exit_signal;

static void close_stream(struct child_stream *stream)
{
    if (!stream->reader)
        return;
    int pipe_end = event_get_fd(stream->reader);

    event_free(stream->reader);
    close(pipe_end);
    stream->reader = NULL;
}

/* Whether there may be more to read at once. */
static bool read_some(struct child_stream *stream)
{
    char chunk[16 << 10];
    ssize_t length = stream->reader ? read(event_get_fd(stream->reader), chunk, sizeof chunk) : 0;

    if (length == 0)
        close_stream(stream);
    if (length <= 0)
        return false;
    size_t total = stream->text.length + (size_t)length;

    stream->overflowed |=
        !stream->text.arena || total > CHILD_MAX_OUTPUT_BYTES || !memory_budget_allows(total);
    if (!stream->overflowed)
        buffer_add(&stream->text, chunk, (size_t)length);
    return !stream->overflowed;
}

static void on_output(evutil_socket_t unused, short events, void *argument)
{
    struct child *child = argument;
    bool had_overflowed = child->out.overflowed;

    (void)unused, (void)events;
    read_some(&child->out);
    if (child->out.overflowed && !had_overflowed)
        task_wake_all(&child->exit);
}

static void on_error_output(evutil_socket_t unused, short events, void *child)
{
    (void)unused, (void)events;
    read_some(&((struct child *)child)->err);
}

static void note_exit(struct child *child, int flags)
{
    siginfo_t info = {0};

    if (child->has_exited || waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOWAIT | flags) < 0 ||
        info.si_pid == 0)
        return;
    child->has_exited = true;
    child->exit_status = info.si_status + (info.si_code == CLD_EXITED ? 0 : 128);
    while (read_some(&child->out) || read_some(&child->err))
        continue;
    task_wake_all(&child->exit);
}

static void on_exit_signal(evutil_socket_t unused, short events, void *nothing)
{
    (void)unused, (void)events, (void)nothing;
    for (struct child *child = children; child; child = child->next)
        note_exit(child, WNOHANG);
}

void child_end(struct child *child)
{
    if (child->pid > 0) {
        kill(-child->pid, SIGKILL);
        kill(child->pid, SIGKILL);
        note_exit(child, 0);
        waitpid(child->pid, NULL, 0);
        child->pid = 0;
    }
    for (struct child **link = &children; *link; link = &(*link)->next) {
        if (*link == child) {
            *link = child->next;
            break;
        }
    }
    close_stream(&child->out);
    close_stream(&child->err);
    if (!children && exit_signal) {
        event_free(exit_signal);
        exit_signal = NULL;
    }
}

void children_kill(void)
{
    for (const struct child *child = children; child; child = child->next)
        if (child->pid > 0)
            kill(-child->pid, SIGKILL);
}

void child_forget_output(struct child *child)
{
    arena_free(child->out.text.arena);
    arena_free(child->err.text.arena);
    child->out.text = child->err.text = (struct buffer){0};
}

static void release(void *child)
{
    child_end(child);
    child_forget_output(child);
}

/* Returns the end for the child to write to, or -1. */
static int open_stream(struct child_stream *stream, event_callback_fn on_readable, struct child *child)
{
    int ends[2];

    stream->text = buffer_new(arena_new());
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    evutil_make_socket_nonblocking(ends[0]);
    stream->reader = must_have(event_new(task_loop(), ends[0], EV_READ | EV_PERSIST, on_readable, child));
    event_add(stream->reader, NULL);
    return ends[1];
}

/* Returns an errno. */
static int spawn(struct child *child, const struct child_command *command, int out, int err)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t all, none, blocked;

    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, err, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addchdir_np(&files, command->folder);
    /* No signal may end kontrak before the child is on the list. */
    sigprocmask(SIG_BLOCK, &all, &blocked);
    int problem = posix_spawnp(&child->pid, command->words[0], &files, &attributes, command->words,
                               command->environment ? command->environment : environ);

    if (!problem) {
        child->next = children;
        children = child;
    }
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return problem;
}

int child_start(struct child **out, struct arena *arena, const struct child_command *command,
                struct error *err)
{
    struct child *child = *out = ARENA_NEW(arena, struct child);
    int out_end = open_stream(&child->out, on_output, child);
    int err_end = open_stream(&child->err, on_error_output, child);
    int problem = out_end < 0 || err_end < 0 ? errno : 0;

    arena_defer(arena, release, child);
    if (!exit_signal) {
        exit_signal = must_have(evsignal_new(task_loop(), SIGCHLD, on_exit_signal, NULL));
        event_add(exit_signal, NULL);
    }
    if (!problem)
        problem = spawn(child, command, out_end, err_end);
    close(out_end);
    close(err_end);
    if (problem)
        return error_set(err, "cannot start %s: %s", command->words[0],
                         descriptors_ran_out(problem) ? descriptors_are_too_few : strerror(problem));
    return 0;
}

bool child_wait(struct child *child, double seconds)
{
    if (!child->has_exited)
        task_wait(&child->exit, seconds);
    return child->has_exited;
}
