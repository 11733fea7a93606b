#include "kontrak/traffic/inbox.h"

#include "kontrak/data/json.h"
#include "kontrak/model/answer.h"
#include "kontrak/model/room.h"
#include "kontrak/traffic/action.h"

#include <string.h>

enum { MAX_DELIVERIES = 1000 };

static const char moved_path[] = "/moved";

struct inbox {
    struct target *target;
    const struct value *sender;
    struct mailbox *mailboxes;
    struct gate subscribing;
    struct intent *subscription;
    struct finding subscribed;
};

struct inbox *inbox_new(struct target *target)
{
    struct inbox *inbox = ARENA_NEW(target->arena, struct inbox);

    *inbox = (struct inbox){target, value_get(target->contract, "sender"), .subscribing = {.capacity = 1},
                            .subscribed = finding_new(target->arena)};
    return inbox;
}

int inbox_subscribe(struct lane *lane)
{
    struct inbox *inbox = lane->target->inbox;

    gate_enter(&inbox->subscribing);
    if (!inbox->subscription) {
        inbox->subscription = intent_new(lane->target->arena, lane->target, (struct subject){0}, NULL);
        if (actions_run(lane, inbox->subscription, value_get(inbox->sender, "subscribe")) < 0)
            finding_copy(&inbox->subscribed, &lane->finding);
    }
    gate_leave(&inbox->subscribing);
    if (inbox->subscribed.verdict == VERDICT_PASS)
        return 0;
    finding_copy(&lane->finding, &inbox->subscribed);
    return finding_unsure(&lane->finding, "sender.subscribe: %s", inbox->subscribed.message);
}

void inbox_unsubscribe(struct target *target)
{
    const struct inbox *inbox = target->inbox;
    struct outgoing outgoing = {.role = ROLE_CLEANUP,
                                .request = value_get(inbox->sender, "unsubscribe"),
                                .intent = inbox->subscription};
    struct exchange *answer;

    if (!outgoing.request || !outgoing.intent)
        return;
    struct lane lane = lane_new(target);
    bool was_shielded = task_shield(true);

    if (action_run(&answer, &lane, &outgoing) < 0 && inbox->subscribed.verdict == VERDICT_PASS)
        target_note(target, "The subscription was not removed: %s.", lane.finding.message);
    task_shield(was_shielded);
    arena_free(lane.arena);
}

const char *inbox_address(const struct target *target, const struct intent *intent)
{
    if (value_get(target->inbox->sender, "subscribe"))
        return target->callback_url;
    return arena_printf(intent->arena, "%s/%s", target->callback_url, intent->ref);
}

static void close_mailbox(void *argument)
{
    struct mailbox *mailbox = argument, **link = &mailbox->inbox->mailboxes;

    while (*link != mailbox)
        link = &(*link)->next;
    *link = mailbox->next;
    arena_free(mailbox->deliveries.arena);
}

struct mailbox *mailbox_open(struct inbox *inbox, const struct intent *intent, const struct value *answers,
                             struct waiters *arrived)
{
    struct mailbox *mailbox = ARENA_NEW(intent->arena, struct mailbox);

    *mailbox = (struct mailbox){
        intent, answers, arrived, true, {.arena = arena_new()}, .inbox = inbox, .next = inbox->mailboxes};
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

        FOR_ENTRIES (entry, &holder->deliveries) {
            const struct value *resource = field_of(inbox, entry->exchange, "resource");
            bool is_mine = value_has_text(id, resource);

            if (holder != mailbox && is_mine && holder->awaits_id) {
                recording_add(&mailbox->deliveries, *entry);
            } else if (holder == mailbox && resource && !is_mine) {
                mailbox->strays++;
            } else {
                holder->deliveries.entries[kept++] = *entry;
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

static struct entry entry_of(const struct inbox *inbox, const struct mailbox *mailbox,
                             struct exchange *arrival)
{
    struct arena *arena = arrival->arena;
    struct entry entry = {.exchange = arrival,
                          .id = field_of(inbox, arrival, "id"),
                          .state = field_of(inbox, arrival, "state"),
                          .version = field_of(inbox, arrival, "version")};

    entry.ref = arena_printf(arena, "%s %s %s %s %s", mailbox->intent->ref,
                             json_describe(arena, field_of(inbox, arrival, "resource")),
                             json_describe(arena, field_of(inbox, arrival, "type")),
                             json_describe(arena, entry.version), json_describe(arena, entry.state));
    return entry;
}

static enum reply answer(struct inbox *inbox, struct mailbox *mailbox, const struct entry *entry)
{
    struct exchange *arrival = entry->exchange;
    size_t attempt = 0, event = 0, events = 0;

    FOR_ENTRIES (earlier, &mailbox->deliveries) {
        events += earlier->exchange->attempt == 1 ? 1 : 0;
        event = strcmp(earlier->ref, entry->ref) == 0 && attempt++ == 0 ? events : event;
    }
    const struct value *scripted = value_item(
        mailbox->answers, attempt < mailbox->answers->count ? attempt : mailbox->answers->count - 1);

    arrival->attempt = attempt + 1;
    arrival->label = arena_printf(arrival->arena, "attempt %zu of event %zu of %s", attempt + 1,
                                  event ? event : events + 1, mailbox->intent->ref);
    arrival->status = (int)value_size(scripted);
    if (arrival->status / 100 == 3)
        message_add_header(arrival->arena, &arrival->response, "Location",
                           arena_printf(arrival->arena, "%s/%s%s", inbox->target->callback_url,
                                        mailbox->intent->ref, moved_path));
    return value_is_text(scripted, "drop") ? REPLY_DROP : REPLY_ANSWER;
}

enum reply inbox_receive(struct inbox *inbox, struct exchange *arrival, const char *path)
{
    struct mailbox *mailbox = find_mailbox(inbox, field_of(inbox, arrival, "resource"), path);
    bool was_redirected = strstr(path, moved_path) != NULL;
    enum reply reply = REPLY_ANSWER;

    arrival->status = 200;
    /* There is no telling whose it is. */
    if (arrival->unread) {
        inbox->target->listener_trouble.turned_away++;
        inbox->target->listener_trouble.cause = "a delivery's JSON was too deep or too large to read";
        return reply;
    }
    /* A request with no body is a check that the address is alive. */
    if (!mailbox || (!arrival->has_body && !was_redirected && !field_of(inbox, arrival, "resource")))
        return reply;
    if (mailbox->deliveries.count == MAX_DELIVERIES || !room_for(arena_size(arrival->arena))) {
        mailbox->overflowed = true;
        return reply;
    }
    struct entry entry = entry_of(inbox, mailbox, arrival);

    if (was_redirected)
        arrival->label = "redirected";
    else
        reply = answer(inbox, mailbox, &entry);
    arrival->url = arena_printf(arrival->arena, "%s%s", inbox->target->callback_url, path);
    target_number(inbox->target, arrival);
    recording_add(&mailbox->deliveries, entry);
    task_wake_all(mailbox->arrived);
    return reply;
}
