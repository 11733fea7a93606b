/* What the generators share. */
#pragma once

#include "kontrak/cases/cases.h"

struct value *case_add(struct case_input *input, const char *title_format, ...) PRINTF_LIKE(2, 3);
/* NULL sets a null, which a step takes as not given. */
void case_set(struct case_input *input, struct value *the_case, const char *key, const struct value *value);
void case_set_text(struct case_input *input, struct value *the_case, const char *key, const char *text);
void case_set_number(struct case_input *input, struct value *the_case, const char *key, double number);
struct value *case_add_step(struct case_input *input, struct value *steps, const char *verb,
                            const struct value *argument);
/* A mapping of that one member, such as an edit. */
const struct value *case_map_of(const struct case_input *input, const char *key, const struct value *value);
/* Whether the name holds one of the words, in any letter case. The list ends in NULL. */
bool name_has_any(const char *name, const char *const *words);
/* The request's json, form or text parts; or NULL. */
const struct value *case_body(const struct case_input *input);
/* What a template stands for, if the contract's own variables say; else the node itself. */
const struct value *case_known_value(struct case_input *input, const struct value *node);

/* Says why there is no case. `missing` is the contract key to add, or NULL if the check does not apply. */
void cases_none(struct case_input *input, const char *missing, const char *why);

struct generator {
    const char *name;
    void (*generate)(struct case_input *input);
};

/* A table for each file, whose last row has no name. */
extern const struct generator keys_generators[];
extern const struct generator calls_generators[];
extern const struct generator edits_generators[];
extern const struct generator callers_generators[];
extern const struct generator refusals_generators[];
extern const struct generator violations_generators[];
extern const struct generator actions_generators[];
extern const struct generator dependencies_generators[];
extern const struct generator events_generators[];
extern const struct generator deliveries_generators[];

/* edits.c: the strings of the body that may be changed, as a map from the JSONPath of each to its present
 * value. */
const struct value *cases_free_strings(struct case_input *input);
/* edits.c: a case for each edit of the body. */
void cases_vary(struct case_input *input);
