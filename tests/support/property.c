#include "property.h"

#include <stdlib.h>
#include <string.h>

static unsigned running_seed; /* 0 once every trial has passed */
static uint64_t generator;

void run_trials(void (*trial)(void), unsigned count)
{
    const char *only = getenv("SEED");
    unsigned first = only ? (unsigned)strtoul(only, NULL, 10) : 1, last = only ? first : count;

    for (running_seed = first; running_seed <= last; running_seed++) {
        generator = running_seed * 0x9e3779b97f4a7c15;
        trial();
        arena_free(test_arena);
        test_arena = arena_new();
    }
    running_seed = 0;
}

int property_end(void **state)
{
    if (running_seed)
        print_error("That trial runs alone with SEED=%u\n", running_seed);
    return test_end(state);
}

/* Knuth's linear congruential generator, whose high bits are the good ones. */
size_t any_below(size_t bound)
{
    generator = generator * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(generator >> 33) % bound;
}

const char *any_word(const char *alphabet, size_t length)
{
    char *word = arena_alloc(test_arena, length + 1);

    for (size_t i = 0; i < length; i++)
        word[i] = alphabet[any_below(strlen(alphabet))];
    return word;
}

const char *any_text(size_t most_pieces)
{
    static const char *const pieces[] = {
        "a", "b",   "Z", "0", "7", " ", "$", "${", "${a}", "$${", "{",  "}",    "'", "\"", "\\",     "/",
        "%", "%41", "+", "=", "&", ".", "[", "]",  "*",    "\n",  "\t", "\x01", "é", "😀",  "\\u0041"};
    struct buffer text = buffer_new(test_arena);

    for (size_t left = any_below(most_pieces + 1); left > 0; left--)
        buffer_add_string(&text, pieces[any_below(COUNT_OF(pieces))]);
    return text.data;
}

static const struct value *any_scalar(void)
{
    static const char *const numbers[] = {"0", "1", "1.0", "-7", "10.50", "1e2", "12345678901234567890123"};
    const struct value *const words[] = {&value_null, &value_true, &value_false};
    size_t kind = any_below(3);

    if (kind == 0)
        return value_clone(test_arena, words[any_below(COUNT_OF(words))]);
    return kind == 1 ? value_number(test_arena, numbers[any_below(COUNT_OF(numbers))])
                     : value_string(test_arena, any_text(5));
}

const struct value *any_tree(size_t most_depth)
{
    size_t kind = most_depth > 0 ? any_below(4) : 0;

    if (kind == 0)
        return any_scalar();

    struct value *tree = kind == 1 ? value_list(test_arena) : value_map(test_arena);

    for (size_t left = any_below(5); left > 0; left--) {
        const struct value *child = any_tree(most_depth - 1);

        if (tree->type == VALUE_LIST)
            value_append(test_arena, tree, child);
        else
            value_set(test_arena, tree, any_text(3), child);
    }
    return tree;
}
