#include "kontrak/mock/inbox.h"

#include "kontrak/client/action.h"
#include "kontrak/data/json.h"
#include "kontrak/mock/route.h"
#include "kontrak/model/memory_budget.h"
#include "kontrak/model/response.h"

#include <string.h>

enum { MAX_DELIVERIES = 1000 };

static const char moved_path[] = "/moved";

struct inbox {
    struct run *run;
    const struct value *sender;
    struct mailbox *mailboxes;
    struct semaphore subscribing;
    struct intent *subscription;
    struct finding subscribed;
    const char *callback_path;
};

struct inbox *inbox_new(struct run *run)
{
    struct inbox *inbox = ARENA_NEW(run->arena, struct inbox);

    *inbox = (struct inbox){run, value_get(run->contract, "sender"), .subscribing = {.capacity = 1},
                            .subscribed = finding_new(run->arena)};
    return inbox;
}

int inbox_subscribe(struct case_context *context)
{
    struct inbox *inbox = context->run->inbox;

    semaphore_acquire(&inbox->subscribing);
    if (!inbox->subscription) {
        inbox->subscription = intent_new(context->run->arena, context->run, (struct subject){0}, NULL);
        if (actions_run(context, inbox->subscription, value_get(inbox->sender, "subscribe")) < 0)
            finding_copy(&inbox->subscribed, &context->finding);
    }
    semaphore_release(&inbox->subscribing);
    if (inbox->subscribed.verdict == VERDICT_PASS)
        return 0;
    finding_copy(&context->finding, &inbox->subscribed);
    return finding_unsure(&context->finding, "sender.subscribe: %s", inbox->subscribed.message);
}

void inbox_unsubscribe(struct run *run)
{
    const struct inbox *inbox = run->inbox;
    struct outgoing outgoing = {.role = ROLE_CLEANUP,
                                .request = value_get(inbox->sender, "unsubscribe"),
                                .intent = inbox->subscription};
    struct exchange *response;

    if (!outgoing.request || !outgoing.intent)
        return;
    struct case_context context = case_context_new(run);
    bool was_shielded = task_shield(true);

    if (action_run(&response, &context, &outgoing) < 0 && inbox->subscribed.verdict == VERDICT_PASS)
        run_note(run, "The subscription was not removed: %s.", context.finding.message);
    task_shield(was_shielded);
    arena_free(context.arena);
}

const char *inbox_address(const struct run *run, const struct intent *intent)
{
    if (value_get(run->inbox->sender, "subscribe"))
        return run->callback_url;
    return arena_printf(intent->arena, "%s/%s", run->callback_url, intent->ref);
}

static void close_mailbox(void *argument)
{
    struct mailbox *mailbox = argument, **link = &mailbox->inbox->mailboxes;

    while (*link != mailbox)
        link = &(*link)->next;
    *link = mailbox->next;
    arena_free(mailbox->deliveries.arena);
}

struct mailbox *mailbox_open(struct inbox *inbox, const struct intent *intent,
                             struct mock_responses responses, struct waiters *arrived)
{
    struct mailbox *mailbox = ARENA_NEW(intent->arena, struct mailbox);

    *mailbox = (struct mailbox){.intent = intent,
                                .responses = responses,
                                .arrived = arrived,
                                .awaits_id = true,
                                .deliveries.arena = arena_new(),
                                .inbox = inbox,
                                .next = inbox->mailboxes};
    inbox->mailboxes = mailbox;
    arena_defer(intent->arena, close_mailbox, mailbox);
    return mailbox;
}

static const struct value *field_of(const struct inbox *inbox, struct exchange *arrival, const char *name)
{
    return arrival_read(arrival, value_get(value_get(inbox->sender, "event"), name));
}

/* What came early about another resource goes to that one's mailbox, if it has one. */
void mailbox_claim(struct mailbox *mailbox)
{
    const struct value *id = intent_get(mailbox->intent, "id");
    struct inbox *inbox = mailbox->inbox;

    mailbox->awaits_id = false;
    for (struct mailbox *holder = inbox->mailboxes; holder; holder = holder->next) {
        size_t kept = 0;

        FOR_EVIDENCE (move, &holder->deliveries) {
            const struct value *resource = field_of(inbox, move->exchange, "resource");
            bool is_mine = value_has_text(id, resource);

            if (holder != mailbox && is_mine && holder->awaits_id) {
                history_add(&mailbox->deliveries, *move);
            } else if (holder == mailbox && resource && !is_mine) {
                mailbox->strays++;
            } else {
                holder->deliveries.moves[kept++] = *move;
            }
        }
        holder->deliveries.count = kept;
    }
}

static struct mailbox *find_mailbox(struct inbox *inbox, const struct value *resource, const char *path)
{
    bool is_shared = value_get(inbox->sender, "subscribe") != NULL;
    struct mailbox *addressee = NULL;

    for (struct mailbox *mailbox = inbox->mailboxes; mailbox; mailbox = mailbox->next) {
        if (value_has_text(intent_get(mailbox->intent, "id"), resource))
            return mailbox;
        if (strstr(path, mailbox->intent->ref) || (is_shared && !addressee))
            addressee = mailbox;
    }
    if (!addressee || !resource || addressee->awaits_id)
        return addressee;
    addressee->strays++;
    return NULL;
}

static struct move move_of(const struct inbox *inbox, const struct mailbox *mailbox, struct exchange *arrival)
{
    struct arena *arena = arrival->arena;
    struct move move = {.exchange = arrival,
                        .id = field_of(inbox, arrival, "id"),
                        .state = field_of(inbox, arrival, "state"),
                        .version = field_of(inbox, arrival, "version")};

    move.ref = arena_printf(arena, "%s %s %s %s %s", mailbox->intent->ref,
                            json_describe(arena, field_of(inbox, arrival, "resource")),
                            json_describe(arena, field_of(inbox, arrival, "type")),
                            json_describe(arena, move.version), json_describe(arena, move.state));
    return move;
}

static struct mock_response next_response(struct inbox *inbox, struct mailbox *mailbox,
                                          const struct move *move)
{
    struct exchange *arrival = move->exchange;
    size_t attempt = 0, event = 0, events = 0;

    FOR_EVIDENCE (earlier, &mailbox->deliveries) {
        if (earlier->exchange->attempt == 1)
            events++;
        if (strcmp(earlier->ref, move->ref) == 0 && attempt++ == 0)
            event = events;
    }
    struct mock_response scripted = mock_responses_at(&mailbox->responses, attempt);

    arrival->attempt = attempt + 1;
    arrival->label = arena_printf(arrival->arena, "attempt %zu of event %zu of %s", attempt + 1,
                                  event ? event : events + 1, mailbox->intent->ref);
    if (scripted.status / 100 == 3)
        message_add_header(arrival->arena, &arrival->response, "Location",
                           arena_printf(arrival->arena, "%s/%s%s", inbox->run->callback_url,
                                        mailbox->intent->ref, moved_path));
    return scripted;
}

static struct mock_response receive(struct inbox *inbox, struct exchange *arrival, const char *path)
{
    struct mailbox *mailbox = find_mailbox(inbox, field_of(inbox, arrival, "resource"), path);
    bool was_redirected = strstr(path, moved_path) != NULL;
    struct mock_response response = {.kind = MOCK_OK};

    arrival->status = 200;
    /* There is no telling whose it is. */
    if (arrival->unread) {
        inbox->run->listener_trouble.turned_away++;
        inbox->run->listener_trouble.cause = "a delivery's JSON was too deep or too large to read";
        return response;
    }
    /* A request with no body is a check that the address is alive. */
    if (!mailbox || (!arrival->has_body && !was_redirected && !field_of(inbox, arrival, "resource")))
        return response;
    if (mailbox->deliveries.count == MAX_DELIVERIES || !memory_budget_allows(arena_size(arrival->arena))) {
        mailbox->overflowed = true;
        return response;
    }
    struct move move = move_of(inbox, mailbox, arrival);

    if (was_redirected)
        arrival->label = "redirected";
    else
        response = next_response(inbox, mailbox, &move);
    arrival->url = arena_printf(arrival->arena, "%s%s", inbox->run->callback_url, path);
    run_number(inbox->run, arrival);
    history_add(&mailbox->deliveries, move);
    task_wake_all(mailbox->arrived);
    return response;
}

static bool on_call(struct incoming *call, void *context)
{
    struct inbox *inbox = context;
    struct exchange *arrival = incoming_arrival(call);
    const char *path = route_below(arrival->url, inbox->callback_path);

    /* A request with no body asks for a resource, unless a sender was sent there. */
    if (!path || (!arrival->has_body && *path == '/' && !inbox->sender))
        return false;
    mock_response_send(call, receive(inbox, arrival, path));
    return true;
}

void inbox_serve(struct inbox *inbox, struct mock_server *server, const char *callback_path)
{
    inbox->callback_path = callback_path;
    mock_server_add_role(server, on_call, inbox);
}
