#include "kontrak/runtime/downstream.h"

#include "kontrak/runtime/story.h"

#include <string.h>

enum { MAX_CITED_CALLS = 30, MAX_NAMED_CALLS = 5, LONGEST_NAMED_URL = 300 };

int downstream_count(struct gauge *gauge)
{
    struct case_context *context = gauge->context;
    const struct dependencies *dependencies = context->run->dependencies;
    const struct stand_in *route = stand_in_named(dependencies, gauge->probe->dependency);
    struct account *account = gauge->actor->account;

    if (dependencies->has_overflowed)
        return finding_unsure(&context->finding, "more calls came to the dependencies than kontrak keeps");
    actor_mark_calls(gauge->actor);

    /* This also brings the account's calls up to date. */
    size_t count = account_effects(account, route);

    if (gauge->probe->is_shared)
        count = accounts_effects(dependencies, route);
    gauge->reading = (struct reading){.value = value_integer(context->arena, (long long)count)};
    for (size_t i = 0; i < account->call_count; i++)
        if (account->calls[i]->route == route && (account->calls[i]->has_effect || !gauge->reading.exchange))
            gauge->reading.exchange = account->calls[i]->exchange;
    gauge->value = gauge->reading.value;
    gauge->count = (double)count;
    return 0;
}

int downstream_require_matched_calls(const struct gauge *gauge)
{
    struct finding *finding = &gauge->context->finding;
    const struct dependencies *dependencies = gauge->context->run->dependencies;
    const struct stand_in *route = stand_in_named(dependencies, gauge->probe->dependency);

    if (gauge->probe->is_shared || !route_was_called(dependencies, route, gauge->actor->account->first_call))
        return 0;
    for (size_t i = dependencies->account_count; i-- > 0;)
        if (account_has_called(dependencies->accounts[i], route))
            return 0;
    return finding_unsure(finding,
                          "the calls to %s hold no ${ref} or known ${id}, so there is no telling whose they "
                          "are; pass the ref on, or put the probe under the operation's effects",
                          route->name);
}

static struct account *account_at(const struct case_run *run, size_t index)
{
    struct account *account = run->actors[index] ? run->actors[index]->account : NULL;

    if (account)
        account_catch_up(account);
    return account;
}

static bool belongs_to_nobody(const struct dependencies *dependencies, const struct dependency_call *call)
{
    for (size_t i = dependencies->account_count; i-- > 0;) {
        account_catch_up(dependencies->accounts[i]);
        if (account_has(dependencies->accounts[i], call))
            return false;
    }
    return true;
}

/* The call may have come before the response had told the id that it holds, or have held no id at all. */
static bool may_have_missed(struct account *account, const struct stub *stub)
{
    const struct dependencies *dependencies = account->dependencies;

    for (size_t i = 0; i < account->stub_count; i++)
        if (account->stubs[i]->route == stub->route && account->stubs[i]->met > 0)
            return false;
    for (size_t i = stub->first_call; i < dependencies->call_count; i++) {
        const struct dependency_call *call = dependencies->calls[i];

        if (call->route == stub->route &&
            (account_has(account, call) || belongs_to_nobody(dependencies, call)))
            return true;
    }
    return false;
}

void downstream_conclude(struct case_run *run)
{
    struct finding *finding = &run->context.finding;

    for (size_t i = 0; i < run->plan->intent_count; i++) {
        struct account *account = account_at(run, i);

        if (!account || account->stub_count == 0)
            continue;
        for (size_t j = 0; j < account->call_count && j < HISTORY_MAX_MOVES; j++)
            history_add(&run->history, (struct move){account->calls[j]->exchange, run->actors[i]->intent->ref,
                                                     .is_admitted = account->calls[j]->is_applied});
        for (size_t j = 0; j < account->stub_count && finding->verdict != VERDICT_INCONCLUSIVE; j++) {
            if (!may_have_missed(account, account->stubs[j]))
                continue;
            finding_compare(finding, NULL, NULL);
            finding_set(
                finding, VERDICT_INCONCLUSIVE,
                "the stub met no call to %s: those that came held no ${ref} or known ${id} of its intent",
                account->stubs[j]->route->name);
        }
    }
}

void downstream_cite(struct finding *finding, const struct actor *actor)
{
    struct account *account = actor->account;

    if (!account)
        return;
    account_catch_up(account);
    for (size_t i = 0; i < account->call_count && i < MAX_CITED_CALLS; i++)
        finding_cite(finding, account->calls[i]->exchange);
}

/* Whoever's they are: the target may be calling another path, or leave out the ref. */
static const char *name_what_came(struct finding *finding, const struct account *account)
{
    const struct dependencies *dependencies = account->dependencies;
    struct buffer text = buffer_new(finding->arena);
    size_t named = 0;

    for (size_t i = account->first_call; i < dependencies->call_count && named < MAX_NAMED_CALLS; i++) {
        struct exchange *exchange = dependencies->calls[i]->exchange;
        size_t length = strcspn(exchange->url, "?");

        if (length > LONGEST_NAMED_URL)
            continue;

        const char *name = arena_printf(finding->arena, "%s %.*s (%s)", exchange->method, (int)length,
                                        exchange->url, exchange->dependency);

        if (strstr(text.data, name))
            continue;
        buffer_printf(&text, "%s%s", named++ ? ", " : "what came was ", name);
        finding_cite(finding, exchange);
    }
    return named ? text.data : "no call came at all, so see that the target calls the address under listen";
}

static void explain_missing_effect(struct finding *finding, struct account *account, struct probes probes)
{
    FOR_PROBES (probe, probes) {
        const struct stand_in *route =
            probe->dependency ? stand_in_named(account->dependencies, probe->dependency) : NULL;
        const struct dependency_call *call = NULL;

        if (!route || account_effects(account, route) > 0)
            continue;
        for (size_t i = 0; i < account->call_count; i++)
            if (account->calls[i]->route == route)
                call = account->calls[i];
        if (!call)
            finding->message = arena_printf(finding->arena, "%s: it caused no call to %s; %s",
                                            finding->message, route->name, name_what_came(finding, account));
        else if (call->is_applied)
            finding->message =
                arena_printf(finding->arena, "%s: its call to %s had the key of another request",
                             finding->message, route->name);
        return;
    }
}

/* Whichever check it showed in, a second effect of a plain retry has one cause. NULL if there was none. */
static const char *advice_on_repeat(struct account *account)
{
    const struct stub *stub = account->stubs[0];

    if (!stub->first || stub->first->is_held || account_effects(account, stub->route) < 2)
        return NULL;
    if (!value_get(stub->route->dependency, "key"))
        return "The dependency has no key in the contract, so every call is an effect. Say under key how it "
               "tells a repeat, or set at_least_once if a repeat does no harm.";
    return "Derive the provider's key from the order or from the caller's key, so that every attempt, in any "
           "process, has the same key.";
}

static void tell_story(struct case_run *run, const struct actor *actor)
{
    struct finding *finding = &run->context.finding;
    struct story story = story_of(finding->arena, &run->history, actor);

    if (finding->verdict == VERDICT_FAIL && run->script->is_built_in && !finding->fix)
        finding->fix = advice_on_repeat(actor->account);
    finding_add_figure(finding, "story", story.figure);
    if (finding->verdict > VERDICT_PASS)
        finding->message = arena_printf(finding->arena, "%s. In order: %s", finding->message, story.text);
}

void downstream_report(struct case_run *run)
{
    struct finding *finding = &run->context.finding;
    bool is_failed_control = run->script->is_recording && finding->verdict > VERDICT_PASS, has_told = false;

    for (size_t i = 0; i < run->plan->intent_count && finding->verdict != VERDICT_SKIP; i++) {
        struct account *account = account_at(run, i);
        const struct actor *actor = run->actors[i];

        if (!account)
            continue;
        downstream_cite(finding, actor);
        if (!has_told && account->stub_count > 0 && account->call_count > 0) {
            tell_story(run, actor);
            has_told = true;
        } else if (is_failed_control && actor->is_last_event_accepted) {
            explain_missing_effect(finding, account, actor->plan->event_effects);
        } else if (is_failed_control && actor->has_succeeded && !actor->events) {
            explain_missing_effect(finding, account, actor->plan->effects);
        }
    }
}
