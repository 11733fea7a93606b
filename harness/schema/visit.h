/* One value before one schema. Once the run has given up, what these functions return means nothing. */
#pragma once

#include "parts.h"

struct validation {
    struct arena *arena;
    struct violation *violation;
    const char *stack_top;
    enum direction direction;
    size_t work, regex_steps;
    bool gave_up;
};

struct visit {
    struct validation *run;
    const struct visit *outer;
    const struct schema *schema;
    const struct value *value;
    const struct value *key; /* if the value is a member of the outer one */
    size_t position;         /* from 1, if it is an item of the outer one */
    bool *evaluated;         /* for each item or member; NULL if no unevaluated* will ask */
    bool is_trial;           /* a failure here need not be one of the whole, so it is not described */
};

/* The same value before another schema. */
bool visit_in_place(const struct visit *visit, const struct schema *schema, bool is_trial);
/* An item, or a member's value, before the schema at `node`. If it fits, it counts as evaluated. */
bool visit_part(const struct visit *visit, size_t index, const struct value *node, bool is_trial);
bool visit_key(const struct visit *visit, const struct value *key, const struct value *node);

/* False once the work has passed its limit. */
bool visit_spend(const struct visit *visit, size_t work);
bool visit_search(const struct visit *visit, const struct regex *regex, const struct value *text);

/* Returns false. The format gives what was expected; a NULL `actual` stands for the value. */
bool visit_fail(const struct visit *visit, const char *keyword, const char *actual, const char *format, ...)
    PRINTF_LIKE(4, 5);

typedef bool keyword_test(const struct visit *visit, const struct rule *rule);

/* assertions.c */
keyword_test holds_type, holds_const, holds_enum, holds_multiple_of, holds_minimum, holds_maximum,
    holds_exclusive_minimum, holds_exclusive_maximum, holds_min_size, holds_max_size, holds_pattern,
    holds_format, holds_unique_items, holds_required;

/* applicators.c */
keyword_test holds_reference, holds_all_of, holds_any_of, holds_one_of, holds_not, holds_if, holds_dependents,
    holds_prefix_items, holds_items, holds_contains, holds_properties, holds_pattern_properties,
    holds_additional_properties, holds_property_names, holds_unevaluated;

bool visit_requires(const struct visit *visit, const struct rule *rule, const struct value *names);
