/* In a shell's word, a variable's name stands between two Unicode noncharacters. So it keeps its place while
 * the word is parsed as JSON, a URL or a form. */
#pragma once

#include "kontrak/data/value.h"

#define MARK_OPEN "\xef\xb7\x90"
#define MARK_CLOSE "\xef\xb7\x91"
/* What $(uuidgen) gives. */
#define MARK_UUID MARK_OPEN "uuid()" MARK_CLOSE

/* Of the name that the text begins with. */
size_t variable_length(const char *text);

const char *mark_of(struct arena *arena, const char *variable);
/* The variable's name if the text is one mark and nothing else; or NULL. */
const char *mark_name(struct arena *arena, const char *text);
/* The tree with each mark as a ${...}. */
const struct value *marks_to_templates(struct arena *arena, const struct value *tree);
