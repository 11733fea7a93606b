/* An audit repeats an operation many times, and a payout or a refund with no amount often takes all there is.
 */
#include "parts.h"

#include "kontrak/data/number.h"
#include "sample.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_IN_MINOR_UNITS = 100, SUMMARY_WORDS = 4, MAX_ADDED_DEPTH = 3 };

static const char paying_words[] =
    "payout payouts transfer transfers refund refunds withdraw withdrawal withdrawals disburse disbursement "
    "disbursements remittance remittances reversal reversals cashout cashouts wire wires sweep sweeps";
/* After one of those, these name something that moves no money, as in transfer_recipient. */
static const char harmless_words[] =
    "recipient recipients method methods account accounts destination destinations "
    "policy policies reason reasons note notes webhook webhooks quote quotes";
static const char amount_words[] = "amount amounts amt money sum total price cents";
static const char unit_words[] = "value minor unit units decimal usd eur gbp";
/* An amount with one of these in its name, or in a parent's, is not what is paid. */
static const char side_words[] =
    "fee fees tax tip min minimum max maximum limit threshold discount shipping reserve "
    "keep retain retained remaining original metadata breakdown";

static bool says_paying(struct arena *arena, const char *text, size_t most_words)
{
    char *rest = arena_strdup(arena, words_snake(arena, text));
    const char *previous = "";

    for (const char *word; most_words-- > 0 && (word = strsep(&rest, "_")); previous = word) {
        bool pays = words_have(paying_words, word) || words_have("payout cashout sendmoney sendfunds",
                                                                 arena_printf(arena, "%s%s", previous, word));

        if (pays && !words_have(harmless_words, words_first(arena, rest)))
            return true;
    }
    return false;
}

bool endpoint_pays_out(struct arena *arena, const struct endpoint *endpoint)
{
    return says_paying(arena, endpoint->shape, SIZE_MAX) || says_paying(arena, endpoint->noun, SIZE_MAX) ||
           says_paying(arena, node_text(endpoint->node, "operationId"), SIZE_MAX) ||
           says_paying(arena, node_text(endpoint->node, "summary"), SUMMARY_WORDS);
}

struct position {
    const char *name;
    struct facets facets;
    size_t depth;
    bool is_amount, is_on_the_side;
};

static struct position position_of_member(const struct position *parent, const struct value *key)
{
    struct arena *arena = parent->facets.arena;
    const char *last = words_last(arena, key->text);
    bool is_in_amount = parent->is_amount || words_meet(arena, amount_words, key->text);

    return (struct position){
        .name = key->text,
        .facets = facets_of_member(&parent->facets, value_bytes(key)),
        .depth = parent->depth + 1,
        .is_amount = words_have(amount_words, last) || (is_in_amount && words_have(unit_words, last)) ||
                     (parent->depth == 0 && strcasecmp(key->text, "value") == 0),
        .is_on_the_side = parent->is_on_the_side || words_meet(arena, side_words, key->text)};
}

static bool is_in_minor_units(const struct position *at)
{
    const char *description = value_text(facets_keyword(&at->facets, "description"));

    return words_meet(at->facets.arena, "cents minor", at->name) || text_mentions(description, " cents") ||
           text_mentions(description, "minor unit") || text_mentions(description, "smallest");
}

/* The old text with another number in it, and as many decimals: "EUR 250.00" gives "EUR 1.00". */
static const struct value *spelt_like(struct arena *arena, const char *old, const struct value *number)
{
    size_t start = strcspn(old, "0123456789"), end = start + strspn(old + start, "0123456789.,");
    const char *point = memrchr(old + start, '.', end - start);

    if (start == end)
        return value_string(arena, number->text);
    int decimals = point ? (int)(old + end - point - 1) : 0;

    return value_string(
        arena, arena_printf(arena, "%.*s%.*f%s", (int)start, old, decimals, value_double(number), old + end));
}

/* NULL if the schema takes no small amount. */
static const struct value *small_amount(const struct position *at, const struct value *old)
{
    struct arena *arena = at->facets.arena;
    double wanted = is_in_minor_units(at) ? SMALL_IN_MINOR_UNITS : 1;

    if (number_is_valid(value_bytes(old))) {
        double given = strtod(old->text, NULL);

        if (given <= wanted && (given > 0 || at->is_on_the_side))
            return old;
    }
    FOR_ITEMS (number, sample_least_numbers(&at->facets, wanted)) {
        const struct value *spellings[] = {
            old->type == VALUE_STRING ? spelt_like(arena, old->text, number) : number, number,
            spelt_like(arena, "0.00", number), spelt_like(arena, "0", number)};

        for (size_t i = 0; i < COUNT_OF(spellings); i++)
            if (sample_suits(&at->facets, spellings[i]))
                return spellings[i];
    }
    return NULL;
}

static const struct value *shrink(const struct position *at, const struct value *value, bool *has_amount);

static bool add_amount(struct value *object, const struct position *at)
{
    struct arena *arena = at->facets.arena;

    FOR_ITEMS (name, facets_names(&at->facets, "properties")) {
        struct position inner = position_of_member(at, name);
        bool has_amount = false;

        if (!inner.is_amount || inner.is_on_the_side || inner.facets.count == 0 ||
            value_is_true(facets_keyword(&inner.facets, "readOnly")))
            continue;
        const struct value *made = sample_of(arena, inner.facets.items[0], name->text);

        if (made)
            made = shrink(&inner, made, &has_amount);
        if (has_amount) {
            value_set(arena, object, name->text, made);
            return true;
        }
    }
    return false;
}

static const struct value *shrink_scalar(const struct position *at, const struct value *value,
                                         bool *has_amount)
{
    if (value->type == VALUE_BOOLEAN) {
        bool takes_all = words_meet(at->facets.arena, "all full entire whole sweep", at->name);

        return takes_all && sample_suits(&at->facets, &value_false) ? &value_false : value;
    }
    const struct value *small = at->is_amount ? small_amount(at, value) : NULL;

    if (!small)
        return value;
    *has_amount |= !at->is_on_the_side;
    return small;
}

static const struct value *shrink(const struct position *at, const struct value *value, bool *has_amount)
{
    if (value_is_scalar(value))
        return shrink_scalar(at, value, has_amount);
    struct value *twin = value_clone(at->facets.arena, value);
    bool has_own = false;

    for (size_t i = 0; i < twin->count; i++) {
        struct position inner = *at;

        if (twin->type == VALUE_LIST) {
            inner.facets = facets_of_item(&at->facets, i);
            twin->items[i] = shrink(&inner, twin->items[i], &has_own);
        } else {
            inner = position_of_member(at, twin->members[i].key);
            twin->members[i].value = shrink(&inner, twin->members[i].value, &has_own);
        }
    }
    if (twin->type == VALUE_MAP && !at->is_on_the_side && at->depth <= MAX_ADDED_DEPTH && !has_own)
        has_own = add_amount(twin, at);
    *has_amount |= has_own;
    return twin;
}

bool amounts_make_small(struct body *body)
{
    struct body changed = *body;
    bool has_amount = false;

    if (!body->value)
        return false;
    changed.value =
        shrink(&(struct position){.name = "", .facets = body_facets(body)}, body->value, &has_amount);
    if (body_misfit(&changed) && !body_misfit(body))
        return false;
    *body = changed;
    return has_amount;
}
