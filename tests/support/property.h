/* Properties that must hold of made-up inputs. Each trial has its own seed, which a failure prints; with
 * SEED=N in the environment, only that trial runs. */
#pragma once

#include "testing.h"

#define PROPERTY(name, trials)                                                                               \
    static void name##_trial(void);                                                                          \
    TEST(name)                                                                                               \
    {                                                                                                        \
        run_trials(name##_trial, (trials));                                                                  \
    }                                                                                                        \
    static void name##_trial(void)
#define PROPERTY_CASE(name) cmocka_unit_test_setup_teardown(name, test_begin, property_end)

void run_trials(void (*trial)(void), unsigned count);
int property_end(void **state);

/* From 0 to `bound` - 1. */
size_t any_below(size_t bound);
const char *any_word(const char *alphabet, size_t length);
/* UTF-8 of up to that many pieces, rich in what escaping gets wrong. It has no NUL. */
const char *any_text(size_t most_pieces);
const struct value *any_tree(size_t most_depth);
