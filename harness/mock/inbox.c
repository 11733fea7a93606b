#include "kontrak/mock/inbox.h"

#include "event_match.h"

#include "kontrak/client/action.h"
#include "kontrak/mock/route.h"
#include "kontrak/model/memory_budget.h"
#include "kontrak/model/response.h"

#include <math.h>
#include <string.h>
#include <sys/queue.h>

enum { MAX_DELIVERIES = 1000 };

static const char moved_path[] = "/moved";

struct held_call {
    struct incoming *call;
    LIST_ENTRY(held_call) others;
};

struct inbox {
    struct run *run;
    const struct value *sender;
    struct mailbox *mailboxes;
    struct semaphore subscribing;
    struct intent *subscription;
    struct finding subscribed;
    const char *callback_path;
    struct event_matcher matcher;
    size_t event_count;
    struct waiters changed;
    LIST_HEAD(, held_call) held;
};

struct inbox *inbox_new(struct run *run)
{
    struct inbox *inbox = ARENA_NEW(run->arena, struct inbox);

    *inbox = (struct inbox){run, value_get(run->contract, "sender"), .subscribing = {.capacity = 1},
                            .subscribed = finding_new(run->arena),
                            .matcher.fields = value_at(run->contract, "sender.event")};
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

bool inbox_is_shared(const struct value *sender)
{
    return value_get(sender, "subscribe") || value_get(sender, "path");
}

const char *inbox_address(const struct run *run, const struct intent *intent)
{
    if (inbox_is_shared(run->inbox->sender))
        return run->callback_url;
    return arena_printf(intent->arena, "%s/%s", run->callback_url, intent->ref);
}

bool inbox_wait(struct inbox *inbox, double seconds)
{
    return task_wait(&inbox->changed, seconds);
}

void inbox_release(struct inbox *inbox, const struct exchange *arrival)
{
    struct held_call *held;

    LIST_FOREACH (held, &inbox->held, others)
        if (incoming_arrival(held->call) == arrival)
            incoming_release(held->call);
}

static void close_mailbox(void *argument)
{
    struct mailbox *mailbox = argument, **link = &mailbox->inbox->mailboxes;

    while (*link != mailbox)
        link = &(*link)->next;
    *link = mailbox->next;
    FOR_EVIDENCE (move, &mailbox->deliveries)
        inbox_release(mailbox->inbox, move->exchange);
    arena_free(mailbox->deliveries.arena);
}

struct mailbox *mailbox_open(struct inbox *inbox, const struct intent *intent,
                             struct mock_responses responses)
{
    struct mailbox *mailbox = ARENA_NEW(intent->arena, struct mailbox);

    *mailbox = (struct mailbox){.intent = intent,
                                .responses = responses,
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

static bool mentions(struct bytes text, const char *word)
{
    return word && text.length > 0 && bytes_contain(text, bytes_of(word));
}

static bool is_named_by(const struct mailbox *mailbox, const struct value *resource)
{
    return value_is_scalar(resource) && (value_has_text(intent_get(mailbox->intent, "id"), resource) ||
                                         mentions(value_bytes(resource), mailbox->intent->ref));
}

/* Of a delivery that came to its address. At a shared one, an event with no resource may be anyone's. */
static bool belongs_in(const struct mailbox *mailbox, struct exchange *arrival)
{
    const struct value *resource = field_of(mailbox->inbox, arrival, "resource");

    if (resource)
        return is_named_by(mailbox, resource);
    return !inbox_is_shared(mailbox->inbox->sender) ||
           mentions(arrival->request.body, mailbox->intent->ref) ||
           mentions(arrival->request.body, value_text(intent_get(mailbox->intent, "id")));
}

/* What came early about another resource goes to that one's mailbox, if it has one. */
void mailbox_claim(struct mailbox *mailbox)
{
    struct inbox *inbox = mailbox->inbox;

    mailbox->awaits_id = false;
    for (struct mailbox *holder = inbox->mailboxes; holder; holder = holder->next) {
        size_t kept = 0;

        FOR_EVIDENCE (move, &holder->deliveries) {
            if (holder->awaits_id && is_named_by(mailbox, field_of(inbox, move->exchange, "resource"))) {
                history_add(&mailbox->deliveries, *move);
            } else if (holder == mailbox && move->exchange->attempt > 0 &&
                       !belongs_in(mailbox, move->exchange)) {
                mailbox->strays++;
                inbox_release(inbox, move->exchange);
            } else {
                holder->deliveries.moves[kept++] = *move;
            }
        }
        holder->deliveries.count = kept;
    }
    task_wake_all(&inbox->changed);
}

static struct mailbox *find_mailbox(struct inbox *inbox, struct exchange *arrival, const char *path)
{
    const struct value *resource = field_of(inbox, arrival, "resource");
    struct mailbox *addressee = NULL;

    for (struct mailbox *mailbox = inbox->mailboxes; mailbox; mailbox = mailbox->next) {
        if (is_named_by(mailbox, resource))
            return mailbox;
        if (strstr(path, mailbox->intent->ref) || (inbox_is_shared(inbox->sender) && !addressee))
            addressee = mailbox;
    }
    if (!addressee || strstr(path, moved_path))
        return addressee;
    /* It checks that the address is alive. */
    if (!resource && (!arrival->has_body || !field_of(inbox, arrival, "id"))) {
        addressee->pings++;
        return NULL;
    }
    if (addressee->awaits_id || belongs_in(addressee, arrival))
        return addressee;
    addressee->strays++;
    return NULL;
}

static struct move move_of(struct inbox *inbox, const struct mailbox *mailbox, struct exchange *arrival)
{
    const struct move *earlier = event_match(&inbox->matcher, &mailbox->deliveries, arrival);
    struct move move = {.exchange = arrival,
                        .id = field_of(inbox, arrival, "id"),
                        .state = field_of(inbox, arrival, "state"),
                        .version = field_of(inbox, arrival, "version")};

    if (earlier)
        move.ref = arena_strdup(arrival->arena, earlier->ref);
    else
        move.ref = arena_printf(arrival->arena, "event %zu", ++inbox->event_count);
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
    struct mailbox *mailbox = find_mailbox(inbox, arrival, path);
    bool was_redirected = strstr(path, moved_path) != NULL;
    struct mock_response response = {.kind = MOCK_OK};

    arrival->status = 200;
    /* There is no telling whose it is. */
    if (arrival->unread) {
        inbox->run->listener_trouble.turned_away++;
        inbox->run->listener_trouble.cause = "a delivery's JSON was too deep or too large to read";
        return response;
    }
    if (!mailbox)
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
    task_wake_all(&inbox->changed);
    return response;
}

static void hold(struct inbox *inbox, struct incoming *call)
{
    struct exchange *arrival = incoming_arrival(call);
    struct held_call held = {.call = call};

    arrival->status = 0;
    LIST_INSERT_HEAD(&inbox->held, &held, others);

    enum hold_end end = incoming_hold(call, INFINITY);

    LIST_REMOVE(&held, others);
    if (end == HOLD_RELEASED) {
        arrival->status = 200;
        incoming_respond(call);
    } else {
        incoming_drop(call);
    }
    task_wake_all(&inbox->changed);
}

static bool on_call(struct incoming *call, void *context)
{
    struct inbox *inbox = context;
    struct exchange *arrival = incoming_arrival(call);
    const char *path = route_below(arrival->url, inbox->callback_path);

    /* A request with no body asks for a resource, unless a sender was sent there. */
    if (!path || (!arrival->has_body && *path == '/' && !inbox->sender))
        return false;

    struct mock_response response = receive(inbox, arrival, path);

    if (response.kind == MOCK_STALL)
        hold(inbox, call);
    else
        mock_response_send(call, response);
    return true;
}

void inbox_serve(struct inbox *inbox, struct mock_server *server, const char *callback_path)
{
    inbox->callback_path = callback_path;
    mock_server_add_role(server, on_call, inbox);
}
