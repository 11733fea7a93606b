#include "cli.h"

#include "kontrak/engine/forecast.h"

#include <stdio.h>

static void print_checks(const struct plan *plan)
{
    size_t running = 0;

    for (const struct job *job = plan->jobs, *last = NULL; job < plan->jobs + plan->job_count; job++) {
        if (job->is_done)
            continue;
        if (last && last->check == job->check)
            printf(", %s", job->subject);
        else
            printf("%s  %s%s%s%s", last ? "\n" : "", check_id(job->check), job->is_alone ? " (alone)" : "",
                   *job->subject ? ": " : "", job->subject);
        last = job;
        running++;
    }
    printf("%s  %zu would run, and %zu be skipped\n", running ? "\n" : "", running,
           plan->job_count - running);
}

int cli_dry_run(struct invocation *invocation, const struct plan *plan)
{
    struct forecast forecast = forecast_make(invocation->arena, plan);
    double budget = value_double(value_at(plan->contract->root, "limits.max_requests"));

    puts("Hosts");
    FOR_ITEMS (host, forecast.hosts)
        printf("  %s\n", host->text);
    puts("\nChecks");
    print_checks(plan);
    printf("\nRequests\n  at most %.0f%s; about %.0f if none has to be repeated\n", forecast.most_requests,
           forecast.most_requests == budget ? " (limits.max_requests)" : "", forecast.likely_requests);
    printf("\nCreated resources\n  at most %.0f; at most %.0f if no case has to be tried again\n",
           forecast.most_writes, forecast.likely_writes);
    puts("\nNothing was sent.");
    return 0;
}
