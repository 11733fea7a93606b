/* Each has a row in the table in cases.c. */
#pragma once

#include "kontrak/cases/cases.h"

struct value *case_add(struct case_input *input, const char *title_format, ...) PRINTF_LIKE(2, 3);
/* NULL sets a null, which a step takes as not given. */
void case_set(struct case_input *input, struct value *the_case, const char *key, const struct value *value);
void case_set_text(struct case_input *input, struct value *the_case, const char *key, const char *text);
void case_set_number(struct case_input *input, struct value *the_case, const char *key, double number);
/* The request's json or form, or NULL. */
const struct value *case_body(const struct case_input *input);
/* What a template stands for, if the contract's own variables say; else the node itself. */
const struct value *case_known_value(struct case_input *input, const struct value *node);

/* refusals.c, violations.c */
void cases_bad_credentials(struct case_input *input);
void cases_refusal(struct case_input *input);
void cases_violations(struct case_input *input);

/* keys.c */
void cases_vary(struct case_input *input);
void cases_encodings(struct case_input *input);
void cases_key_lengths(struct case_input *input);
void cases_overlong_key(struct case_input *input);
void cases_other_operation(struct case_input *input);
void cases_retention(struct case_input *input);

/* actions.c */
void cases_allowed_actions(struct case_input *input);
void cases_actions(struct case_input *input);

/* events.c */
void cases_forgeries(struct case_input *input);
void cases_stale(struct case_input *input);
void cases_orders(struct case_input *input);
void cases_earlier_states(struct case_input *input);
void cases_novelties(struct case_input *input);
