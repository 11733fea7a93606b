#include "kontrak/runtime/stillness.h"

#include "kontrak/model/lifecycle.h"
#include "kontrak/model/ownership.h"
#include "kontrak/runtime/hooks.h"
#include "kontrak/runtime/sentinel.h"
#include "kontrak/runtime/state_poll.h"

#include <math.h>
#include <string.h>

struct watch {
    struct state_poll poll;
    const struct value *before;       /* the body of the last read */
    const struct value *sent, *rival; /* the bodies of the updates */
};

/* A member of the refused update that the resource has now, and has no other cause to have. */
static const struct member *written_member(const struct watch *watch, const struct value *sent,
                                           const struct value *now)
{
    const struct member *found = NULL;

    FOR_ITEMS (item, sent)
        if ((found = written_member(watch, item, now)))
            return found;
    FOR_MEMBERS (member, sent) {
        if (!value_is_scalar(member->value))
            found = written_member(watch, member->value, now);
        else if (tree_has_member(now, member) && !tree_has_member(watch->before, member) &&
                 !tree_has_member(watch->rival, member))
            found = member;
        if (found)
            return found;
    }
    return NULL;
}

/* A resource that is at work may raise its version with no change of state. */
static bool has_new_version(const struct state_poll *poll, const struct move *reading)
{
    if (!poll->version || !reading->version || value_equal(poll->version, reading->version))
        return false;
    if (poll->state && !value_has_text(poll->state, reading->state))
        return false;
    return resource_own_time(poll->actor) == 0 || lifecycle_is_final(poll->operation, poll->state);
}

static enum progress has_changed(const struct state_poll *poll, const struct move *reading)
{
    const struct watch *watch = (const struct watch *)poll;

    if (resource_was_moved(poll->run, poll->actor, poll->state) || has_new_version(poll, reading) ||
        written_member(watch, watch->sent, exchange_json(reading->exchange)))
        return PROGRESS_ARRIVED;
    return PROGRESS_WAITING;
}

static const struct value *body_before(const struct case_run *run, const struct actor *actor,
                                       const struct exchange *refused)
{
    struct exchange *last = NULL;

    FOR_EVIDENCE (move, &run->history)
        if (move->role == ROLE_READ && move->is_admitted && strcmp(move->ref, actor->intent->ref) == 0 &&
            move->finished <= refused->started)
            last = move->exchange;
    return last ? exchange_json(last) : NULL;
}

static int report_change(const struct watch *watch)
{
    const struct state_poll *poll = &watch->poll;
    const struct actor *actor = poll->actor;
    struct finding *finding = &poll->run->context.finding;
    const struct member *member = written_member(watch, watch->sent, exchange_json(actor->last));

    finding_cite(finding, actor->last);
    if (member) {
        finding_compare(finding, "no change",
                        arena_printf(finding->arena, "%s as the refused update gave it", member->key->text));
        return finding_fail(finding, "a refused update changed the resource");
    }
    if (!value_get(poll->operation, "lifecycle"))
        return finding_unsure(finding, "the version changed after a refused request; add a lifecycle, "
                                       "which says whether the resource changes by itself");
    finding_compare(finding, resource_describe(finding->arena, poll->state, poll->version),
                    resource_describe(finding->arena, actor->state, actor->version));
    return finding_fail(finding, "a refused request changed the resource");
}

int resource_stays(struct case_run *run, struct actor *actor, struct exchange *refused,
                   struct exchange *rival)
{
    const struct run *audit = run->context.run;
    struct watch watch = {state_poll_of(run, actor, NULL, has_changed), body_before(run, actor, refused),
                          .rival = rival ? exchange_fields(rival) : NULL};
    double seconds = audit->limits.quiet;

    if (!value_get(watch.poll.operation, "read"))
        return 0;
    exchange_hold(refused, run->context.arena);
    watch.poll.is_sparse = true;
    if (refused->role == ROLE_UPDATE && watch.before)
        watch.sent = exchange_fields(refused);
    if (!hook_can_drain(audit))
        seconds = fmax(seconds, refused->finished + audit->limits.settle - clock_monotonic());
    else if (hook_drain(&run->context, actor->intent) < 0 ||
             sentinel_request(run, actor, (struct probes){0}) < 0)
        return -1;

    enum progress progress = state_poll_run(&watch.poll, seconds);

    if (progress == PROGRESS_ARRIVED)
        return report_change(&watch);
    return progress == PROGRESS_FAILED ? -1 : 0;
}

void resource_stays_traits(struct traits *traits, const struct intent_plan *intent)
{
    enum { READINGS = 7 };
    const struct value *drain = value_at(traits->contract->root, "hooks.drain");

    traits_poll(traits, value_get(intent->subject.section, "read"), READINGS);
    traits_poll(traits, drain, 1);
    if (drain)
        traits_sentinel(traits, intent, (struct probes){0});
}
