#include "cli.h"

#include "kontrak/base/suggest.h"
#include "kontrak/demo/demo.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void command_demo_help(void)
{
    puts("\nFaults:");
    for (const struct demo_fault *fault = demo_faults; fault->name; fault++)
        printf("  %-24s  %-28s  %s\n", fault->name, fault->check, fault->summary);
}

static int check_faults(struct invocation *invocation)
{
    FOR_ITEMS (name, invocation->flags[FLAG_FAULT]) {
        struct suggestion suggestion = {.typed = name->text};
        const struct demo_fault *fault = demo_faults;

        for (; fault->name && !value_is_text(name, fault->name); fault++)
            suggestion_offer(&suggestion, fault->name);
        if (fault->name)
            continue;
        const char *hint = suggestion_hint(invocation->arena, &suggestion);

        return error_set(&invocation->err, "the demo has no fault \"%s\"%s", name->text,
                         *hint ? hint : "; see kontrak demo --help");
    }
    return 0;
}

/* Only the bookings have the faults that explore finds. */
static bool is_about_bookings(const struct invocation *invocation)
{
    for (const struct demo_fault *fault = demo_faults; fault->name; fault++)
        FOR_ITEMS (name, invocation->flags[FLAG_FAULT])
            if (value_is_text(name, fault->name) &&
                strncmp(fault->check, "explore.", strlen("explore.")) == 0)
                return true;
    return invocation->flags[FLAG_EXPLORE];
}

static void on_stop(evutil_socket_t unused, short events, void *loop)
{
    (void)unused, (void)events;
    event_base_loopbreak(loop);
}

/* Writes the contract to `out`, ending with YAML's own mark, and serves until it is told to stop. */
static int serve(struct invocation *invocation, FILE *out)
{
    char program[PATH_MAX];

    if (!realpath("/proc/self/exe", program))
        return error_set(&invocation->err, "cannot find kontrak's own path: %s", strerror(errno));

    struct event_base *loop = must_have(event_base_new());
    struct event *stops[] = {evsignal_new(loop, SIGINT, on_stop, loop),
                             evsignal_new(loop, SIGTERM, on_stop, loop)};
    struct demo *demo;

    for (size_t i = 0; i < COUNT_OF(stops); i++)
        event_add(must_have(stops[i]), NULL);
    int rc = demo_start(&demo, loop, flag_texts(invocation, FLAG_FAULT),
                        value_count(invocation->flags[FLAG_FAULT]), &invocation->err);

    if (rc == 0) {
        fprintf(out, "%s...\n",
                is_about_bookings(invocation) ? demo_bookings_contract(invocation->arena, demo)
                                              : demo_contract(invocation->arena, demo, program));
        if (out == stdout)
            fflush(out);
        else
            fclose(out);
        event_base_dispatch(loop);
        demo_stop(demo);
    }
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        event_free(stops[i]);
    event_base_free(loop);
    return rc;
}

/* In a process of its own, so that it keeps its own time, and in a group of its own, so that it is still
 * there for the clean-up after a Ctrl-C. */
static _Noreturn void become_server(struct invocation *invocation, int contract_pipe)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (serve(invocation, must_have(fdopen(contract_pipe, "w"))) < 0)
        fputs(error_render(invocation->arena, &invocation->err), stderr);
    _exit(0);
}

static int audit_server(struct invocation *invocation, int contract_pipe)
{
    struct buffer text = buffer_new(invocation->arena);
    char chunk[4096];

    for (ssize_t length; (length = read(contract_pipe, chunk, sizeof chunk)) > 0;)
        buffer_add(&text, chunk, (size_t)length);
    close(contract_pipe);
    if (text.length == 0)
        return error_set(&invocation->err, "the demo did not start");
    /* The demo's own contract starts only this program, as its client. A user's file could start any. */
    if (invocation->operand_count == 0)
        invocation->flags[FLAG_ALLOW_EXEC] = value_list(invocation->arena);

    struct contract_text contract = {"demo.yaml", buffer_bytes(&text)};

    return invocation->flags[FLAG_EXPLORE] ? cli_explore(invocation, &contract)
                                           : cli_audit(invocation, &contract);
}

int command_demo(struct invocation *invocation)
{
    int ends[2];
    pid_t server;

    if (check_faults(invocation) < 0)
        return -1;
    if (!invocation->flags[FLAG_EXPLORE] &&
        (invocation->flags[FLAG_FOR] || invocation->flags[FLAG_SEED] || invocation->flags[FLAG_SAVE]))
        return error_set(&invocation->err, "--for, --seed and --save need --explore");
    if (invocation->flags[FLAG_EXPLORE] &&
        (invocation->flags[FLAG_BASELINE] || invocation->flags[FLAG_FAILED]))
        return error_set(&invocation->err, "--explore takes no --baseline and no --failed");
    if (invocation->flags[FLAG_CLIENT])
        return demo_client_run(invocation->arena, flag_text(invocation, FLAG_CLIENT),
                               flag_texts(invocation, FLAG_FAULT), value_count(invocation->flags[FLAG_FAULT]),
                               &invocation->err);
    if (invocation->flags[FLAG_SERVE])
        return serve(invocation, stdout);
    if (pipe2(ends, O_CLOEXEC) < 0 || (server = fork()) < 0)
        return error_set(&invocation->err, "cannot start the demo: %s", strerror(errno));
    if (server == 0)
        become_server(invocation, ends[1]);
    close(ends[1]);
    int status = audit_server(invocation, ends[0]);

    kill(server, SIGTERM);
    waitpid(server, NULL, 0);
    return status;
}
