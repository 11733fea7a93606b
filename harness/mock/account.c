#include "kontrak/mock/account.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/template.h"

#include <ctype.h>
#include <string.h>

enum { SHORTEST_MARK = 8, UNMISTAKABLE_MARK = 20, LONGEST_MARK = 512, MAX_MARKS = 64 };

void dependency_call_release(const struct dependency_call *call)
{
    if (call && call->incoming)
        incoming_release(call->incoming);
}

static void close_account(void *argument)
{
    struct account *account = argument;
    const struct dependencies *dependencies = account->dependencies;

    account->is_open = false;
    for (size_t i = account->first_call; i < dependencies->call_count && account->stub_count > 0; i++)
        if (dependencies->calls[i]->owner == account)
            dependency_call_release(dependencies->calls[i]);
}

struct account *account_open(struct dependencies *dependencies, struct arena *arena)
{
    struct arena *lasting = dependencies->kept;
    struct account *account = ARENA_NEW(lasting, struct account);

    *account =
        (struct account){dependencies, value_list(lasting), .is_open = true,
                         .first_call = dependencies->call_count, .next_call = dependencies->call_count};
    ARENA_PUSH(lasting, dependencies->accounts, dependencies->account_count, account);
    arena_defer(arena, close_account, account);
    return account;
}

static void add_mark(struct account *account, struct bytes text)
{
    struct arena *arena = account->dependencies->kept;

    FOR_ITEMS (mark, account->marks)
        if (bytes_equal(value_bytes(mark), text))
            return;
    value_append(arena, account->marks, value_from_bytes(arena, text));
    /* An earlier call may hold it. */
    account->next_call = account->first_call;
}

void account_mark(struct account *account, const struct value *id)
{
    if (!value_is_scalar(id) || id->count < SHORTEST_MARK || id->count > LONGEST_MARK ||
        account->marks->count >= MAX_MARKS)
        return;

    struct buffer encoded = buffer_new(arena_new());

    percent_encode(&encoded, value_bytes(id));
    add_mark(account, value_bytes(id));
    add_mark(account, buffer_bytes(&encoded));
    arena_free(encoded.arena);
}

/* order_100 is not in order_1001, nor 10000001 in 210000001. */
static bool holds_mark(struct bytes text, struct bytes mark)
{
    const char *end = text.data + text.length;

    for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), mark.data, mark.length)); at++) {
        bool goes_on = at + mark.length < end && isalnum((unsigned char)at[mark.length]);
        bool began_before = at > text.data && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)*at);

        if (mark.length >= UNMISTAKABLE_MARK || (!goes_on && !began_before))
            return true;
    }
    return false;
}

static bool is_marked(const struct account *account, const struct exchange *exchange)
{
    const struct message *request = &exchange->request;

    FOR_ITEMS (mark, account->marks) {
        if (holds_mark(request->body, value_bytes(mark)) ||
            holds_mark(bytes_of(exchange->url), value_bytes(mark)))
            return true;
        for (size_t i = 0; i < request->header_count; i++)
            if (holds_mark(bytes_of(request->headers[i].value), value_bytes(mark)))
                return true;
    }
    return false;
}

bool account_has(const struct account *account, const struct dependency_call *call)
{
    return call->owner == account || is_marked(account, call->exchange);
}

/* A refund names the charge, and often nothing else. An id that is the same in every response tells nothing.
 */
static void mark_what_was_made(struct account *account, const struct dependency_call *call)
{
    if (call->has_effect && (value_get(call->route->dependency, "upstream") ||
                             template_mentions(value_at(call->route->route, "json.id"), "uuid")))
        account_mark(account, value_get(exchange_json(call->exchange), "id"));
}

void account_catch_up(struct account *account)
{
    const struct dependencies *dependencies = account->dependencies;

    /* Of a forwarded call, the response may have come since. */
    for (size_t i = 0; i < account->call_count; i++)
        mark_what_was_made(account, account->calls[i]);
    while (account->next_call < dependencies->call_count) {
        if (account->next_call == account->first_call)
            account->call_count = 0;

        struct dependency_call *call = dependencies->calls[account->next_call++];

        if (!account_has(account, call))
            continue;
        ARENA_PUSH(dependencies->kept, account->calls, account->call_count, call);
        mark_what_was_made(account, call);
    }
}

bool account_has_called(struct account *account, const struct stand_in *route)
{
    account_catch_up(account);
    for (size_t i = 0; i < account->call_count; i++)
        if (account->calls[i]->route == route)
            return true;
    return false;
}

bool route_was_called(const struct dependencies *dependencies, const struct stand_in *route, size_t first)
{
    for (size_t i = first; i < dependencies->call_count; i++)
        if (dependencies->calls[i]->route == route)
            return true;
    return false;
}

struct stub *account_stub(struct account *account, const struct stand_in *route,
                          struct mock_responses responses)
{
    struct arena *arena = account->dependencies->kept;
    struct stub *stub = ARENA_NEW(arena, struct stub);

    *stub = (struct stub){route, responses, .first_call = account->dependencies->call_count};
    ARENA_PUSH(arena, account->stubs, account->stub_count, stub);
    return stub;
}

static struct stub *stub_for(const struct account *account, const struct stand_in *route)
{
    for (size_t i = account->stub_count; i-- > 0;)
        if (account->stubs[i]->route == route)
            return account->stubs[i];
    return NULL;
}

/* Of those that it may belong to, the one with the latest stub for it. Else an anonymous call is the latest
 * intent's. */
static struct account *owner_of(const struct dependencies *dependencies, const struct dependency_call *call)
{
    struct account *latest = NULL, *stubbed = NULL;

    for (size_t i = dependencies->account_count; i-- > 0;) {
        struct account *account = dependencies->accounts[i];
        bool takes_it = call->route->is_anonymous && account->takes_anonymous_calls;

        if (!account->is_open)
            continue;

        const struct stub *stub = stub_for(account, call->route);

        if (stub && (!stubbed || stub->first_call > stub_for(stubbed, call->route)->first_call)) {
            account_catch_up(account);
            if (takes_it || is_marked(account, call->exchange))
                stubbed = account;
        }
        if (takes_it && !latest)
            latest = account;
    }
    return stubbed ? stubbed : latest;
}

void accounts_script(struct dependencies *dependencies, struct dependency_call *call)
{
    call->owner = owner_of(dependencies, call);

    struct stub *stub = call->owner ? stub_for(call->owner, call->route) : NULL;

    if (!stub)
        return;
    call->response = mock_responses_at(&stub->responses, stub->met++);
    call->exchange->attempt = stub->met;
    if (!stub->first) {
        stub->first = call;
        call->is_held = stub->holds_first;
    }
}

static bool went_unheard(const struct dependency_call *call)
{
    return call->response.kind == MOCK_STALL || call->had_left ||
           (call->exchange->finished > 0 && call->exchange->failure);
}

static size_t count_effects(struct dependency_call *const *calls, size_t count, const struct stand_in *route)
{
    size_t effects = 0;

    for (size_t i = 0; i < count; i++)
        effects += calls[i]->route == route && calls[i]->has_effect;
    return effects;
}

static size_t allowed_repeats(struct account *account, const struct stand_in *route)
{
    size_t unheard = 0;

    if (!value_is_true(value_get(route->dependency, "at_least_once")))
        return 0;
    account_catch_up(account);
    for (size_t i = 0; i < account->call_count; i++)
        unheard += account->calls[i]->route == route && account->calls[i]->is_applied &&
                   went_unheard(account->calls[i]);

    size_t effects = count_effects(account->calls, account->call_count, route);

    if (effects == 0)
        return 0;
    return unheard < effects ? unheard : effects - 1;
}

size_t account_effects(struct account *account, const struct stand_in *route)
{
    account_catch_up(account);
    return count_effects(account->calls, account->call_count, route) - allowed_repeats(account, route);
}

size_t accounts_effects(const struct dependencies *dependencies, const struct stand_in *route)
{
    size_t effects = count_effects(dependencies->calls, dependencies->call_count, route);

    for (size_t i = 0; i < dependencies->account_count; i++)
        if (dependencies->accounts[i]->stub_count > 0)
            effects -= allowed_repeats(dependencies->accounts[i], route);
    return effects;
}
