/* PCRE2, with limits, since the subject comes from the target. */
#pragma once

#include "kontrak/base/error.h"

struct regex;

enum regex_result { REGEX_NO_MATCH, REGEX_MATCH, REGEX_GAVE_UP };

/* UTF-8. It lives as long as the arena. On failure err has a cause, but no place. */
int regex_compile(const struct regex **out, struct arena *arena, struct bytes pattern, struct error *err);

/* The memory that it holds. */
size_t regex_size(const struct regex *regex);

/* Looks anywhere in the subject, which need not be valid UTF-8. `found` may be NULL. */
enum regex_result regex_search(const struct regex *regex, struct bytes subject, struct bytes *found);

/* One of many searches that share the limit on work. *steps starts at 0. */
enum regex_result regex_search_more(const struct regex *regex, struct bytes subject, size_t *steps);

struct regex_cursor {
    size_t position, steps;
};

/* The next match's first group, or all of it if it has none. The cursor starts zeroed. */
enum regex_result regex_next(const struct regex *regex, struct bytes subject, struct regex_cursor *cursor,
                             struct bytes *group);

/* For a pattern that goes over the bytes of every response, and whose repeats are bounded. It is compiled to
 * machine code, and its work is limited only for each position of the subject. */
int regex_compile_scanner(const struct regex **out, struct arena *arena, struct bytes pattern,
                          struct error *err);
