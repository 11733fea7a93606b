#include "cli.h"

#include "kontrak/engine/forecast.h"
#include "kontrak/explore/search.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* libcurl takes the first of the two that is not empty. `other` may be NULL. */
static const char *name_in_effect(const char *name, const char *other)
{
    const char *text = getenv(name);

    if (text && *text)
        return name;
    return other ? name_in_effect(other, NULL) : NULL;
}

static void print_variable(struct arena *arena, const char *name)
{
    const char *text = name ? getenv(name) : NULL;

    if (!text)
        return;
    const char *at = strrchr(text, '@'), *slashes = strstr(text, "://");

    if (at)
        text = arena_printf(arena, "%.*s[redacted]%s",
                            slashes && slashes < at ? (int)(slashes + 3 - text) : 0, text, at);
    printf("  %s=%s\n", name, text);
}

static void print_proxies(struct arena *arena)
{
    /* HTTP_PROXY is not read, since a CGI request's header can set it. */
    const char *names[] = {name_in_effect("http_proxy", NULL), name_in_effect("https_proxy", "HTTPS_PROXY"),
                           name_in_effect("all_proxy", "ALL_PROXY")};

    if (!names[0] && !names[1] && !names[2])
        return;
    puts("\nProxies (never for loopback)");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        print_variable(arena, names[i]);
    print_variable(arena, name_in_effect("no_proxy", "NO_PROXY"));
}

static void print_dependencies(const struct value *dependencies)
{
    if (value_count(dependencies) > 0)
        puts("\nListens for dependencies");
    FOR_MEMBERS (dependency, dependencies) {
        const struct value *listen = value_get(dependency->value, "listen");
        const struct value *address = value_is_scalar(listen) ? listen : value_get(listen, "address");

        printf("  %s://%s  %s%s\n", value_get(listen, "cert") ? "https" : "http", value_text(address),
               dependency->key->text,
               value_get(dependency->value, "upstream") ? ", forwarded to its upstream" : "");
    }
}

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

static void print_search(struct arena *arena, const struct plan *plan, double budget)
{
    printf("\nRequests\n  as many as fit in %s, and in as long again to shrink what is found",
           duration_text(arena, plan->selection->search->seconds));
    if (value_at(plan->contract->written, "limits.max_requests"))
        printf("; at most %.0f (limits.max_requests)", budget);
    puts("\n\nCreated resources\n  one for each history\n\nNothing was sent.");
}

int cli_dry_run(struct invocation *invocation, const struct plan *plan)
{
    struct forecast forecast = forecast_make(invocation->arena, plan);
    bool is_given = value_at(plan->contract->root, "limits.max_requests") != NULL;
    const char *budget = is_given ? " (limits.max_requests)" : " (the budget, which follows the plan)";

    puts("Hosts");
    FOR_ITEMS (host, forecast_hosts(invocation->arena, plan->contract))
        printf("  %s\n", host->text);
    print_proxies(invocation->arena);
    print_dependencies(value_get(plan->contract->root, "dependencies"));
    puts("\nChecks");
    print_checks(plan);
    if (plan->selection->search) {
        print_search(invocation->arena, plan, forecast.budget);
        return 0;
    }
    printf("\nRequests\n  at most %.0f%s; about %.0f if none has to be repeated\n", forecast.most_requests,
           forecast.most_requests == forecast.budget ? budget : "", forecast.likely_requests);
    printf("\nCreated resources\n  at most %.0f; at most %.0f if no case has to be tried again\n",
           forecast.most_writes, forecast.likely_writes);
    puts("\nNothing was sent.");
    return 0;
}
