/* Each has a row in the table in cases.c. */
#pragma once

#include "kontrak/cases/cases.h"

struct value *case_add(struct casting *casting, const char *title_format, ...) PRINTF_LIKE(2, 3);
/* NULL sets a null, which a step takes as not given. */
void case_set(struct casting *casting, struct value *the_case, const char *key, const struct value *value);
void case_set_text(struct casting *casting, struct value *the_case, const char *key, const char *text);
void case_set_number(struct casting *casting, struct value *the_case, const char *key, double number);
/* The request's json or form, or NULL. */
const struct value *case_body(const struct casting *casting);
/* What a template stands for, if the contract's own variables say; else the node itself. */
const struct value *case_known_value(struct casting *casting, const struct value *node);

/* refusals.c, violations.c */
void cases_bad_credentials(struct casting *casting);
void cases_refusal(struct casting *casting);
void cases_violations(struct casting *casting);

/* keys.c */
void cases_vary(struct casting *casting);
void cases_encodings(struct casting *casting);
void cases_key_lengths(struct casting *casting);
void cases_overlong_key(struct casting *casting);
void cases_other_operation(struct casting *casting);
void cases_retention(struct casting *casting);

/* actions.c */
void cases_allowed_actions(struct casting *casting);
void cases_actions(struct casting *casting);

/* events.c */
void cases_forgeries(struct casting *casting);
void cases_stale(struct casting *casting);
void cases_orders(struct casting *casting);
void cases_earlier_states(struct casting *casting);
void cases_novelties(struct casting *casting);
