/* send: REQUEST
 * Sends the request as written. It has its intent's ${ref}, ${key} and ${id}, and no key is added. */
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/sending.h"

struct send_step {
    struct request_step copies;
    const struct value *request;
    bool uses_key;
};

static const struct step_key keys[] = {{"send", "request", "Sends a request as written."}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    struct send_step *send = (struct send_step *)step;

    send->request = source->argument;
    send->uses_key = template_mentions(send->request, "key");
    request_step_parse(&send->copies, source, false);
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct send_step *send = (const struct send_step *)step;
    double writes = traits->writes;

    traits_act(traits, send->request, request_step_copies(&send->copies, traits->contract));
    /* A write that is polled has no bound but the budget. */
    if (traits->writes > writes && (send->copies.until.is_given || send->copies.hold.is_given))
        traits->writes += contract_budget(traits->contract->root);
    request_step_traits(traits, &send->copies, send->request);
}

static int shape_copy(struct copy *copy, struct case_context *context, const struct sending *sending)
{
    (void)context, (void)sending;
    copy->outgoing.scope = &copy->scope;
    return 0;
}

static int prepare(struct sending *sending)
{
    const struct send_step *send = (const struct send_step *)sending->step;

    if (intent_begin(&sending->actor, sending->run, send->copies.step.intent) < 0)
        return -1;

    struct actor *actor = sending->actor;

    actor->has_sent |= send->uses_key;
    sending->scope = actor_step_scope(sending->run, actor, &actor->intent->scope);
    sending->outgoing =
        (struct outgoing){.role = ROLE_SEND, .request = send->request, .intent = actor->intent};
    sending->shape_copy = shape_copy;
    return 0;
}

const struct step_kind send_kind = {.keys = keys,
                                    .shared_keys = request_step_keys,
                                    .size = sizeof(struct send_step),
                                    .activity = "sending",
                                    .parse = parse,
                                    .traits = add_traits,
                                    .run = sending_run,
                                    .prepare = prepare};
