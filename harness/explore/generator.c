/* Each plot first draws which moves and which noise it may have at all, as in swarm testing, so that some go
 * deep with a few. Then it walks the model, and favours the pairs of moves that no plot has had in a state.
 */
#include "generator.h"

#include "kontrak/mock/dependencies.h"
#include "kontrak/model/idempotency.h"

enum { USUAL_MOVES = 12, WIDEST_RACE = 4, MOVES_AFTER_THE_END = 3 };
enum { WEIGHT_REFUSED = 2, WEIGHT_USUAL = 3, WEIGHT_ALLOWED = 6, NOVELTY = 4 };
enum { PLANNED = 1, COVERED = 2 };

static const unsigned hang_ups_ms[] = {0, 0, 2, 10, 50};

/* A kind of move, for coverage. */
struct choice {
    enum move_kind kind;
    size_t which;
    bool is_again, is_stale;
};

struct dependency_fault {
    const char *route, *fault;
};

struct generator {
    const struct topic *topic;
    uint64_t random;
    bool has_keys, repeats_request, may_lose_request;
    struct choice *choices;
    size_t choice_count;
    struct dependency_fault *faults;
    size_t fault_count;
    unsigned char *pairs; /* by state, move, next move, and whether they race */
};

/* A plot in the making, and the resource as it should be by then. */
struct walk {
    struct generator *generator;
    struct plot plot;
    bool *is_enabled; /* for each choice */
    unsigned race_percent, hang_up_percent, fault_percent;
    size_t state, state_before, last_choice;
    size_t *successes; /* of each action */
    size_t versions_seen;
};

/* SplitMix64's output function. */
uint64_t seed_mix(uint64_t seed, uint64_t with)
{
    uint64_t bits = seed + (with + 1) * 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static size_t below(struct generator *generator, size_t bound)
{
    generator->random = seed_mix(generator->random, 0);
    return bound > 0 ? (size_t)(generator->random % bound) : 0;
}

static bool by_chance(struct generator *generator, unsigned percent)
{
    return below(generator, 100) < percent;
}

static void add_choice(struct arena *arena, struct generator *generator, struct choice choice,
                       bool may_come_again)
{
    ARENA_PUSH(arena, generator->choices, generator->choice_count, choice);
    choice.is_again = true;
    if (may_come_again)
        ARENA_PUSH(arena, generator->choices, generator->choice_count, choice);
}

static void add_choices(struct arena *arena, struct generator *generator)
{
    const struct topic *topic = generator->topic;
    const struct value *update = value_get(topic->operation, "update");

    if (topic->operation)
        add_choice(arena, generator, (struct choice){.kind = MOVE_REQUEST}, generator->repeats_request);
    for (size_t i = 0; i < value_count(topic->actions); i++)
        add_choice(arena, generator, (struct choice){MOVE_ACTION, .which = i}, generator->has_keys);
    if (update)
        add_choice(arena, generator, (struct choice){.kind = MOVE_UPDATE}, generator->has_keys);
    if (template_mentions(update, "version") && value_get(topic->operation, "version"))
        add_choice(arena, generator, (struct choice){MOVE_UPDATE, .is_stale = true}, false);
    for (size_t i = 0; i < value_count(topic->sequence); i++)
        add_choice(arena, generator, (struct choice){MOVE_EVENT, .which = i}, true);
    if (value_get(topic->operation, "read"))
        add_choice(arena, generator, (struct choice){.kind = MOVE_READ}, false);
}

/* With no key, a target cannot repeat a call whose response was lost without doing it twice. */
static void add_faults(struct arena *arena, struct generator *generator,
                       const struct dependencies *dependencies)
{
    static const char *const faults[] = {"503", "drop", "lost"};

    for (size_t n = 0; dependencies && n < dependencies->route_count; n++) {
        const struct stand_in *route = &dependencies->routes[n];
        size_t count = COUNT_OF(faults) - (value_get(route->dependency, "key") ? 0 : 1);

        /* The fault of an anonymous route would meet another history's call. */
        for (size_t i = 0; i < count && !route->is_anonymous; i++)
            ARENA_PUSH(arena, generator->faults, generator->fault_count,
                       ((struct dependency_fault){route->name, faults[i]}));
    }
}

struct generator *generator_new(struct arena *arena, const struct run *run, const struct topic *topic,
                                uint64_t seed)
{
    struct generator *generator = ARENA_NEW(arena, struct generator);

    *generator = (struct generator){topic, seed, .has_keys = operation_has_key(topic->operation)};
    generator->repeats_request = value_get(topic->operation, "idempotency") != NULL;
    /* A duplicate that is refused would never tell the id. */
    generator->may_lose_request =
        generator->repeats_request && !operation_refuses_duplicates(topic->operation);
    add_choices(arena, generator);
    add_faults(arena, generator, run->dependencies);
    generator->pairs =
        arena_alloc(arena, 2 * topic->model.state_count * generator->choice_count * generator->choice_count);
    return generator;
}

size_t generator_breadth(const struct generator *generator)
{
    return generator->choice_count;
}

struct plot generator_control(const struct generator *generator)
{
    return (struct plot){generator->topic, 1, {{.kind = generator->choices[0].kind}}};
}

static size_t pair_of(const struct walk *walk, size_t choice, bool joins_race)
{
    size_t count = walk->generator->choice_count;

    return ((walk->state_before * count + walk->last_choice) * count + choice) * 2 + joins_race;
}

static size_t count_earlier(const struct walk *walk, const struct choice *choice)
{
    size_t count = 0;

    for (size_t i = 0; i < walk->plot.count; i++)
        count += walk->plot.moves[i].kind == choice->kind && walk->plot.moves[i].which == choice->which;
    return count;
}

static bool allows(const struct walk *walk, size_t index)
{
    const struct model_action *action = &walk->generator->topic->model.actions[index];

    return set_has(action->from, walk->state) &&
           (action->at_most == 0 || walk->successes[index] < action->at_most);
}

static size_t usual_weight(const struct walk *walk, const struct choice *choice, bool joins_race)
{
    const struct topic *topic = walk->generator->topic;
    bool has_come = count_earlier(walk, choice) > 0;

    if (choice->is_again)
        return has_come ? WEIGHT_USUAL : 0;
    if (choice->kind == MOVE_ACTION)
        return allows(walk, choice->which) ? WEIGHT_ALLOWED : WEIGHT_REFUSED;
    if (choice->kind == MOVE_UPDATE)
        return choice->is_stale && walk->versions_seen < 2 ? 0 : WEIGHT_USUAL;
    if (choice->kind == MOVE_READ)
        return joins_race ? 0 : 1;
    if (has_come)
        return 0;
    return set_has(topic->model.next[walk->state], topic_event_state(topic, choice->which)) ? WEIGHT_USUAL
                                                                                            : WEIGHT_REFUSED;
}

/* `choice_count` if none is possible. */
static size_t draw_choice(const struct walk *walk, bool joins_race)
{
    struct generator *generator = walk->generator;
    size_t drawn = generator->choice_count, total = 0;

    for (size_t i = 0; i < generator->choice_count; i++) {
        size_t weight = walk->is_enabled[i] ? usual_weight(walk, &generator->choices[i], joins_race) : 0;

        if (!(generator->pairs[pair_of(walk, i, joins_race)] & PLANNED))
            weight *= NOVELTY;
        total += weight;
        if (weight > 0 && below(generator, total) < weight)
            drawn = i;
    }
    return drawn;
}

/* The key of any earlier move of that kind, each move as likely as another. */
static struct planned draw_earlier(const struct walk *walk, const struct choice *choice)
{
    size_t skip = below(walk->generator, count_earlier(walk, choice));
    const struct planned *move = walk->plot.moves;

    while (move->kind != choice->kind || move->which != choice->which || skip-- > 0)
        move++;
    return (struct planned){move->kind, move->which, move->key, .is_stale = move->is_stale};
}

static void follow_model(struct walk *walk, const struct planned *move)
{
    const struct topic *topic = walk->generator->topic;
    bool is_seen = !move->hangs_up && !move->joins_race;

    if (move->kind == MOVE_ACTION && allows(walk, move->which)) {
        walk->successes[move->which]++;
        walk->versions_seen += is_seen;
        if (topic->model.actions[move->which].to != NO_STATE)
            walk->state = topic->model.actions[move->which].to;
    } else if (move->kind == MOVE_UPDATE && !move->is_stale) {
        walk->versions_seen += is_seen;
    } else if (move->kind == MOVE_EVENT &&
               set_has(topic->model.next[walk->state], topic_event_state(topic, move->which))) {
        walk->state = topic_event_state(topic, move->which);
    }
}

static const struct value *effects_of(const struct topic *topic, const struct planned *move)
{
    if (move->kind == MOVE_REQUEST)
        return value_get(topic->operation, "effects");
    if (move->kind == MOVE_ACTION)
        return value_get(topic->actions->members[move->which].value, "effects");
    return move->kind == MOVE_EVENT ? value_get(topic->receiver, "effects") : NULL;
}

static bool counts_route(const struct value *effects, const char *route)
{
    FOR_ITEMS (probe, effects)
        if (counts_route(probe, route))
            return true;
    return value_is_text(value_get(effects, "dependency"), route);
}

/* A fault finds most where the move's probes count that route, since the move is then sure to call it. */
static void add_fault(const struct walk *walk, struct planned *move)
{
    struct generator *generator = walk->generator;
    const struct value *effects = effects_of(generator->topic, move);

    for (size_t draws = 0; draws < generator->fault_count; draws++) {
        const struct dependency_fault *fault = &generator->faults[below(generator, generator->fault_count)];

        if ((draws == 0 || counts_route(effects, fault->route)) &&
            by_chance(generator, walk->fault_percent)) {
            move->route = fault->route;
            move->fault = fault->fault;
            return;
        }
    }
}

/* Only what can be sent again may be left with an unknown outcome. */
static void add_noise(const struct walk *walk, struct planned *move)
{
    struct generator *generator = walk->generator;
    bool can_repeat = move->kind == MOVE_EVENT ||
                      (move->kind == MOVE_REQUEST ? generator->may_lose_request : generator->has_keys);

    if (!can_repeat || move->kind == MOVE_READ)
        return;
    if (by_chance(generator, walk->hang_up_percent)) {
        move->hangs_up = true;
        move->hang_up_ms = hang_ups_ms[below(generator, COUNT_OF(hang_ups_ms))];
    } else if (!move->joins_race) {
        add_fault(walk, move);
    }
}

static struct planned *add_move(struct walk *walk, size_t index, struct planned move)
{
    struct planned *added = &walk->plot.moves[walk->plot.count++];

    move.pair = pair_of(walk, index, move.joins_race);
    if (walk->plot.count > 1)
        walk->generator->pairs[move.pair] |= PLANNED;
    walk->state_before = walk->state;
    walk->last_choice = index;
    *added = move;
    return added;
}

static void add_choice_of(struct walk *walk, size_t index, bool joins_race)
{
    const struct choice *choice = &walk->generator->choices[index];
    struct planned move = {choice->kind, choice->which, .is_stale = choice->is_stale};

    if (choice->is_again)
        move = draw_earlier(walk, choice);
    else if (choice->kind == MOVE_ACTION || choice->kind == MOVE_UPDATE)
        move.key = walk->plot.count;
    move.joins_race = joins_race;
    add_noise(walk, &move);
    add_move(walk, index, move);
    if (!choice->is_again)
        follow_model(walk, &move);
}

/* A good caller sends it again: at once, or as any later move may, or else at the end. One that met a fault
 * goes at once, since what a dependency has done by then no other move can be held to. */
static void repeat_if_unknown(struct walk *walk)
{
    const struct planned *last = &walk->plot.moves[walk->plot.count - 1];
    const struct choice *choice = &walk->generator->choices[walk->last_choice];

    if (walk->plot.count == MOST_MOVES || choice->is_stale ||
        !(last->fault || (last->hangs_up && by_chance(walk->generator, 50))))
        return;
    add_move(walk, walk->last_choice + (choice->is_again ? 0 : 1),
             (struct planned){last->kind, last->which, .key = last->key});
}

static size_t draw_race_width(struct walk *walk)
{
    size_t width = 1;

    if (by_chance(walk->generator, walk->race_percent))
        for (width = 2; width < WIDEST_RACE && by_chance(walk->generator, 40);)
            width++;
    return width;
}

/* Nothing else can go before there is an id. */
static void begin_with_request(struct walk *walk)
{
    size_t width =
        walk->generator->repeats_request && by_chance(walk->generator, 25) ? draw_race_width(walk) : 1;

    for (size_t i = 0; i < width; i++)
        add_choice_of(walk, i > 0, i > 0);
    repeat_if_unknown(walk);
}

static bool add_turn(struct walk *walk)
{
    size_t width = draw_race_width(walk), before = walk->plot.count;

    for (size_t i = 0; i < width && walk->plot.count < MOST_MOVES; i++) {
        size_t choice = draw_choice(walk, i > 0);

        if (choice == walk->generator->choice_count)
            break;
        add_choice_of(walk, choice, i > 0);
    }
    if (walk->plot.count > before)
        repeat_if_unknown(walk);
    return walk->plot.count > before;
}

static void draw_swarm(struct walk *walk)
{
    static const unsigned races[] = {0, 20, 50}, hang_ups[] = {0, 0, 15, 30};
    struct generator *generator = walk->generator;
    unsigned share = 40 + (unsigned)below(generator, 50);

    for (size_t i = 0; i < generator->choice_count; i++)
        walk->is_enabled[i] = by_chance(generator, share);
    walk->race_percent = races[below(generator, COUNT_OF(races))];
    walk->hang_up_percent = hang_ups[below(generator, COUNT_OF(hang_ups))];
    walk->fault_percent = by_chance(generator, 40) ? 30 : 0;
}

static void walk_on(struct walk *walk)
{
    const struct topic *topic = walk->generator->topic;
    size_t length = 3 + below(walk->generator, USUAL_MOVES - 2);

    if (topic->operation)
        begin_with_request(walk);
    while (walk->plot.count < length && add_turn(walk))
        if (!topic->follows_sequence && topic->model.ahead[walk->state] == 0 &&
            walk->plot.count + MOVES_AFTER_THE_END < length)
            length = walk->plot.count + MOVES_AFTER_THE_END;
}

struct plot generator_next(struct generator *generator)
{
    const struct topic *topic = generator->topic;
    struct arena *arena = arena_new();
    size_t initial = topic->initial ? (size_t)__builtin_ctzll(topic->initial) : 0;
    struct walk walk;

    /* A swarm may leave no move that could come first. */
    do {
        walk = (struct walk){generator,
                             {.topic = topic},
                             ARENA_ARRAY(arena, bool, generator->choice_count),
                             .state = initial,
                             .state_before = initial,
                             .successes = ARENA_ARRAY(arena, size_t, topic->model.action_count),
                             .versions_seen = 1};
        draw_swarm(&walk);
        walk_on(&walk);
    } while (walk.plot.count < 2 && generator->choice_count > 1);
    arena_free(arena);
    return walk.plot;
}

size_t generator_cover(struct generator *generator, const struct plot *plot)
{
    size_t count = 0;

    for (size_t i = 1; i < plot->count; i++) {
        unsigned char *pair = &generator->pairs[plot->moves[i].pair];

        count += !(*pair & COVERED);
        *pair |= COVERED;
    }
    return count;
}
