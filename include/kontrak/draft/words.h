/* Names from a document, whatever their spelling. A list of words is one string, with spaces between them. */
#pragma once

#include "kontrak/base/buffer.h"

/* Only ASCII letters and digits, in lower case: X-Request-Id gives xrequestid. Takes NULL as "". */
const char *words_folded(struct arena *arena, const char *name);
/* paymentLinks.create gives payment_links_create. Takes NULL as "", and cuts a long name short. */
const char *words_snake(struct arena *arena, const char *name);
const char *words_upper(struct arena *arena, const char *name);
const char *words_first(struct arena *arena, const char *name);
const char *words_last(struct arena *arena, const char *name);
const char *words_singular(struct arena *arena, const char *noun);

/* Where the list has the word, from 0; or -1. */
int words_rank(const char *list, const char *word);
bool words_have(const char *list, const char *word);
/* Whether any word of the name is in the list. */
bool words_meet(struct arena *arena, const char *list, const char *name);

/* In any case. Takes NULL as "". */
bool text_mentions(const char *text, const char *part);
bool text_ends_with(const char *text, const char *ending);
bool text_is_header_name(const char *text);
bool text_is_one_line(struct bytes text);
/* With a space for each character that cannot be shown, and "..." for what is past `max_length` bytes. */
const char *text_on_one_line(struct arena *arena, struct bytes text, size_t max_length);
/* Takes NULL. */
bool text_is_uuid(const char *text);
