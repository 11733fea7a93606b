/* One bound on the memory that peers can make a run hold, wherever it is held. It counts every arena, so a
 * copy counts too. Whatever takes bytes in from outside asks first. */
#pragma once

#include "kontrak/data/value.h"

/* Why there is none. */
extern const char room_is_full[];

/* What is in use by now, such as the contract, does not count. */
void room_open(void);

/* Whether something of this size may be kept. The last of the room is for small things, so that checks with
 * ordinary answers go on. */
bool room_for(size_t size);
/* The same for a value_copy of it. */
bool room_for_copy(const struct value *value);

/* For bytes that are in no arena. */
void room_take(size_t size);
void room_give_back(size_t size);

/* *out is NULL if it is not JSON. Returns NULL, or the limit that kept kontrak from finding out. */
const char *room_read_json(const struct value **out, struct arena *arena, struct bytes text);
