/* One bound on the memory that peers can make a run hold, wherever it is held. It counts every arena, so a
 * copy counts too. Whatever takes bytes in from outside asks first. */
#pragma once

#include "kontrak/data/value.h"

/* Why there is none. */
extern const char memory_budget_is_spent[];

/* What is in use by now, such as the contract, does not count. */
void memory_budget_open(void);

/* Whether something of this size may be kept. The last of the budget is for small things, so that checks with
 * ordinary responses go on. */
bool memory_budget_allows(size_t size);
/* The same for a value_copy of it. */
bool memory_budget_allows_copy(const struct value *value);

/* For bytes that are in no arena. */
void memory_budget_take(size_t size);
void memory_budget_give_back(size_t size);

/* *out is NULL if it is not JSON. Returns NULL, or the limit that kept kontrak from finding out. */
const char *memory_budget_read_json(const struct value **out, struct arena *arena, struct bytes text);
