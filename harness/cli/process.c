/* Settings of the whole process. */
#include "cli.h"

#include "kontrak/result/verdict.h"

#include <event2/event.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A race takes a descriptor for each copy. */
static void allow_many_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* Or a socket would take the place of a closed one, and get what is printed. */
static void fill_standard_descriptors(void)
{
    for (int each = STDIN_FILENO; each <= STDERR_FILENO; each++)
        if (fcntl(each, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

/* libcurl looks up a name in a thread for each connection. By default each has 8 MiB of stack and may set
 * aside 64 MiB of heap, which a cap on memory counts. */
static void keep_threads_small(void)
{
    pthread_attr_t attributes;

    mallopt(M_ARENA_MAX, 1);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

/* libevent has said why. Left alone it exits with 1, which would read as a failed check. */
static void on_loop_failure(int cause)
{
    (void)cause;
    exit(EXIT_INCONCLUSIVE);
}

void cli_prepare_process(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    event_set_fatal_callback(on_loop_failure);
    allow_many_descriptors();
    fill_standard_descriptors();
    keep_threads_small();
}
