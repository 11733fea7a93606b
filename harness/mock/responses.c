#include "kontrak/mock/responses.h"

#include "kontrak/base/suggest.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *word;
    enum mock_kind kind;
} words[] = {
    {"ok", MOCK_OK}, {"success", MOCK_OK}, {"drop", MOCK_DROP}, {"stall", MOCK_STALL}, {"lost", MOCK_LOST}};

static int refuse(struct arena *arena, const struct value *item, unsigned allowed, struct error *err)
{
    struct suggestion suggestion = {.typed = value_is_scalar(item) ? item->text : ""};
    struct buffer choices = buffer_new(arena);

    if (allowed & MOCK_STATUS)
        buffer_add_string(&choices, ", a status from 200 to 599");
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (allowed & words[i].kind) {
            buffer_printf(&choices, ", %s", words[i].word);
            suggestion_offer(&suggestion, words[i].word);
        }
    }
    if (allowed & MOCK_DELAY)
        buffer_add_string(&choices, ", {delay: DURATION}");
    return error_at(err, item->place, "a response here is one of:%s%s",
                    choices.data + strspn(choices.data, ","), suggestion_hint(arena, &suggestion));
}

/* Its kind is 0 if the item is no response. */
static struct mock_response response_of(const struct value *item)
{
    double number = value_double(item);

    if (item->type == VALUE_NUMBER && number >= 200 && number <= 599 && number == floor(number))
        return (struct mock_response){.kind = MOCK_STATUS, .status = (int)number};
    if (value_count(item) == 1 && value_get(item, "delay"))
        return (struct mock_response){.kind = MOCK_DELAY, .delay = value_seconds(value_get(item, "delay"))};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (value_is_text(item, words[i].word))
            return (struct mock_response){.kind = words[i].kind};
    return (struct mock_response){0};
}

int mock_responses_parse(struct mock_responses *out, struct arena *arena, const struct value *list,
                         unsigned allowed, struct error *err)
{
    struct mock_responses responses = {0};

    if (!value_item(list, 0))
        return error_at(err, list ? list->place : (struct place){0},
                        "the responses must be a list of at least one, such as [503, ok]");
    FOR_ITEMS (item, list) {
        struct mock_response response = response_of(item);

        if (!(response.kind & allowed))
            return refuse(arena, item, allowed, err);
        if (response.kind == MOCK_DELAY && response.delay <= 0)
            return error_at(err, value_get(item, "delay")->place,
                            "a delay must be a duration over 0, such as 500ms");
        ARENA_PUSH(arena, responses.items, responses.count, response);
    }
    *out = responses;
    return 0;
}

struct mock_response mock_responses_at(const struct mock_responses *responses, size_t attempt)
{
    if (responses->count == 0)
        return (struct mock_response){.kind = MOCK_DROP};
    return responses->items[attempt < responses->count ? attempt : responses->count - 1];
}

void mock_response_send(struct incoming *call, struct mock_response response)
{
    struct exchange *arrival = incoming_arrival(call);
    int status = response.kind == MOCK_STATUS ? response.status : arrival->status;
    bool responds = response.kind == MOCK_OK || response.kind == MOCK_STATUS;

    /* Others may read it while it is held. */
    arrival->status = 0;
    if (response.kind == MOCK_STALL)
        incoming_hold(call, INFINITY);
    if (response.kind == MOCK_DELAY)
        responds = incoming_hold(call, response.delay) != HOLD_CUT_SHORT;
    if (!responds) {
        incoming_drop(call);
        return;
    }
    arrival->status = status;
    incoming_respond(call);
}
