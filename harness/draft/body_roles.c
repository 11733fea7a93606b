/* Which field of a body carries ${ref}, and which one can be varied. */
#include "body.h"

#include "kontrak/data/number.h"
#include "kontrak/data/template.h"
#include "kontrak/draft/words.h"
#include "sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The field with the lowest cost that takes a ${ref} gets it. */
enum {
    COST_TEXT = 60,
    COST_GUESS = 120,
    COST_DEPTH = 25,
    COST_ABSENT = 30,
    COST_NEVER = 1000,
    MAX_TRIES = 40
};

static const char references[] =
    "merchantreference merchantorderid reference referenceid ref clientreference clientreferenceid "
    "externalid externalreference externalref merchantref referencenumber ordernumber orderreference "
    "customid invoiceid invoicenumber instructionidentification uid eventid externalkey";
static const char free_texts[] =
    "name title username slug label email description subject note notes memo comment "
    "message text content body displayname fullname friendlyname lastname firstname reason";
/* An API may want each of these to be new, so they get a ${ref} too. */
static const char unique_fields[] = "name username slug email uid externalid externalkey invoiceid "
                                    "invoicenumber ordernumber uniquename handle sku";

static int cost_of_name(struct arena *arena, const struct spot *spot)
{
    const char *last = words_last(arena, spot->name);

    if (words_have(references, spot->folded))
        return words_rank(references, spot->folded);
    if (words_have(free_texts, spot->folded))
        return COST_TEXT + words_rank(free_texts, spot->folded);
    if (text_ends_with(spot->folded, "externalkey"))
        return COST_TEXT;
    if (!spot->value || words_meet(arena, "psp original parent payment transaction", spot->name))
        return COST_NEVER;
    if (words_have("reference ref name title description email", last) ||
        strcmp(spot->folded, "orderid") == 0)
        return COST_GUESS;
    if (value_is_text(spot->value, SAMPLE_TEXT) && !words_have("id token key", last))
        return COST_GUESS + COST_ABSENT;
    return COST_NEVER;
}

static int cost_of(struct arena *arena, const struct spot *spot)
{
    if (spot->value && spot->value->type != VALUE_STRING)
        return COST_NEVER;
    /* It may have to be one, though no schema says so. */
    if (text_is_uuid(value_text(spot->value)))
        return cost_of_name(arena, spot) + COST_GUESS * 2;
    return cost_of_name(arena, spot) + COST_DEPTH * (int)spot->depth + (spot->value ? 0 : COST_ABSENT);
}

/* The spellings of a ${ref} that suit the field. `mark` makes each a little different. */
static const struct value *spellings(struct arena *arena, const struct spot *spot, const char *mark)
{
    const char *format = value_text(facets_keyword(&spot->facets, "format")), *old = value_text(spot->value);
    struct value *all = value_list(arena);

    if (text_mentions(format, "email") || text_mentions(spot->name, "email")) {
        value_append(arena, all, template_of(arena, "${ref}%s@" SAMPLE_HOST, mark));
        return all;
    }
    value_append(arena, all, template_of(arena, "${ref}%s", mark));
    if (old && strpbrk(old, "-_:"))
        value_append(arena, all,
                     template_of(arena, "%s${ref}%s",
                                 template_literal(arena, arena_copy(arena, old, strcspn(old, "-_:") + 1)),
                                 mark));
    value_append(arena, all, template_of(arena, "r${ref}%s", mark));
    value_append(arena, all, template_of(arena, "${ref}${ref}%s", mark));
    return all;
}

/* The spelling that went in, or NULL. */
static const struct value *put_ref(struct body *body, const struct spot *spot, const char *mark)
{
    FOR_ITEMS (spelling, spellings(body->arena, spot, mark))
        if (body_try(body, spot, spelling))
            return spelling;
    return NULL;
}

static const struct spot *cheapest(const struct body *body, int *costs)
{
    size_t best = 0;

    for (size_t i = 0; i < body->spot_count; i++)
        if (costs[i] < costs[best])
            best = i;
    if (body->spot_count == 0 || costs[best] >= COST_NEVER)
        return NULL;
    costs[best] = COST_NEVER;
    return &body->spots[best];
}

static void put_ref_in_metadata(struct body *body)
{
    for (const struct spot *spot = body->spots; spot && !body->ref && spot < body->spots + body->spot_count;
         spot++) {
        if (spot->depth > 1 || strcmp(spot->folded, "metadata") != 0 ||
            (spot->value && spot->value->type != VALUE_MAP))
            continue;
        struct spot *inner = ARENA_NEW(body->arena, struct spot);

        *inner = (struct spot){.path = arena_printf(body->arena, "%s.reference", spot->path),
                               .name = "reference",
                               .folded = "reference",
                               .names = "metadata.reference",
                               .facets = facets_of_member(&spot->facets, bytes_of("reference")),
                               .depth = 2};
        if (put_ref(body, inner, ""))
            body->ref = inner;
    }
}

static bool is_any(const struct spot *spot)
{
    (void)spot;
    return true;
}

static bool is_listed(const struct spot *spot)
{
    return spot->is_listed;
}

static bool is_filtered(const struct spot *spot)
{
    return spot->is_filtered;
}

/* Sees that one of the wanted spots has a ${ref}, and returns it; or NULL. */
static const struct spot *place_among(struct body *body, bool (*is_wanted)(const struct spot *))
{
    int *costs = ARENA_ARRAY(body->arena, int, body->spot_count + 1);
    const struct spot *spot;

    for (size_t i = 0; i < body->spot_count; i++) {
        spot = &body->spots[i];
        costs[i] = is_wanted(spot) ? cost_of(body->arena, spot) : COST_NEVER;
        if (is_wanted(spot) && value_is_scalar(spot_now(body, spot)) &&
            template_mentions(spot_now(body, spot), "ref"))
            return spot;
    }
    for (int tries = 0; tries < MAX_TRIES && (spot = cheapest(body, costs)); tries++)
        if (!spot_is_taken(body, spot) && put_ref(body, spot, ""))
            return spot;
    return NULL;
}

static bool must_be_new(const struct body *body, const struct spot *spot)
{
    const char *description = value_text(facets_keyword(&spot->facets, "description"));

    return spot->is_id || words_have(unique_fields, spot->folded) ||
           text_mentions(description, "must be unique") ||
           (words_have("key code", spot->folded) && !facets_keyword(&spot->facets, "enum") &&
            value_is_text(spot->value, SAMPLE_TEXT)) ||
           strcmp(spot->folded, arena_printf(body->arena, "%sname", body->noun)) == 0;
}

/* A second resource with the same value would be refused, and every check after the first would fail. */
static void renew_unique_fields(struct body *body)
{
    for (size_t i = 0; i < body->spot_count; i++) {
        const struct spot *spot = &body->spots[i];

        if (!spot->is_own || !value_is(spot->value, VALUE_STRING) || spot_is_taken(body, spot))
            continue;
        bool is_uuid = text_is_uuid(spot->value->text) ||
                       text_mentions(value_text(facets_keyword(&spot->facets, "format")), "uuid");

        if (is_uuid &&
            (spot->is_id || words_have(references, spot->folded) || strcmp(spot->folded, "id") == 0))
            body_try(body, spot, template_of(body->arena, "${uuid()}"));
        else if (must_be_new(body, spot) && put_ref(body, spot, "") && !body->ref)
            body->ref = spot;
    }
}

void body_place_ref(struct body *body)
{
    const struct spot *shown;

    body->ref = place_among(body, is_any);
    put_ref_in_metadata(body);
    renew_unique_fields(body);
    /* A probe needs it where a list shows it. */
    shown = place_among(body, is_filtered);
    if (!shown)
        shown = place_among(body, is_listed);
    if (shown)
        body->ref = shown;
}

/* What lies deeper in a multipart body is sent as one text. */
static bool can_vary(const struct body *body, const struct spot *spot)
{
    return !body->content.is_multipart || spot->depth == 1;
}

static const struct value *other_amount(const struct body *body, const struct spot *spot, bool is_capped)
{
    struct arena *arena = body->arena;

    if (!value_is_scalar(spot->value) || !number_is_valid(value_bytes(spot->value)) ||
        !is_amount_name(arena, spot->name) || spot_is_taken(body, spot))
        return NULL;
    const char *point = strchr(spot->value->text, '.');
    int decimals = point ? (int)strspn(point + 1, "0123456789") : 0;
    double amount = strtod(spot->value->text, NULL),
           step = fmax(1, value_double(facets_keyword(&spot->facets, "multipleOf")));
    double tries[] = {is_capped && amount > step ? amount - step : amount + step, amount + step,
                      amount - step};

    for (size_t i = 0; i < COUNT_OF(tries); i++) {
        const char *digits = arena_printf(arena, "%.*f", decimals, tries[i]);
        const struct value *other =
            spot->value->type == VALUE_NUMBER ? value_number(arena, digits) : value_string(arena, digits);
        struct body trial = *body;

        if (number_is_valid(bytes_of(digits)) && !value_equal(other, spot->value) &&
            body_try(&trial, spot, other))
            return other;
    }
    return NULL;
}

/* The default, each number plus one, would also raise ids, and numbers that are at their bounds. */
const struct value *body_variation(const struct body *body, bool is_capped)
{
    struct body trial = *body;
    const struct value *other;

    for (size_t i = 0; i < body->spot_count; i++)
        if (can_vary(body, &body->spots[i]) && (other = other_amount(body, &body->spots[i], is_capped)))
            return value_pair(body->arena, body->spots[i].path, other);
    /* A probe would not see what a request with another ${ref} did, so that is changed last. */
    for (size_t i = 0; i < body->spot_count; i++) {
        const struct spot *spot = &body->spots[i];

        other = template_of(body->arena, "other${ref}");
        if (spot->is_own && can_vary(body, spot) &&
            words_have("description title note notes memo comment", spot->folded) &&
            !spot_is_taken(body, spot) && (!spot->value || spot->value->type == VALUE_STRING) &&
            body_try(&trial, spot, other))
            return value_pair(body->arena, spot->path, other);
    }
    other = body->ref && can_vary(body, body->ref) ? put_ref(&trial, body->ref, "2") : NULL;
    return other ? value_pair(body->arena, body->ref->path, other) : NULL;
}
