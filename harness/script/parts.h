/* What the compiler's files share. */
#pragma once

#include "kontrak/script/source.h"

/* needs.c: a list, which is empty if there is nothing to try; NULL if the check names no known generator. A
 * check without `cases` has one, with no title. */
const struct value *cases_of_check(struct arena *arena, const struct compiler *compiler,
                                   const struct value *check, struct subject subject);

/* constants.c: `case`, and for a built-in check what it is about. */
const struct value *constants_of_script(const struct compiler *compiler, const struct script *script);
const struct value *constants_of_case(const struct case_source *source, const struct value *the_case);
/* Refuses a key of the case that no step uses. */
void constants_refuse_unused(struct case_source *source, const struct value *the_case);
/* Puts each constant in place of a template that is all of its scalar. */
const struct value *constants_fill(struct arena *arena, const struct value *tree,
                                   const struct value *constants);

/* fragment.c: NULL on an error. */
const struct value *case_conform(struct case_source *source, const struct value *tree,
                                 const struct value *shape, const char *where,
                                 const struct template_scope *scope);
void case_refuse(struct case_source *source, struct place place, const char *format, ...) PRINTF_LIKE(3, 4);

/* keys.c */
/* NULL if the kind has no such key, or only for built-in checks. */
const struct step_key *key_named(const struct step_kind *kind, const char *name, bool is_built_in);
/* The kind of the step's one verb, once all of its keys are that kind's. */
const struct step_kind *kind_of_step(struct case_source *source, const struct value *written,
                                     const char *where);

/* step.c: NULL on an error. */
struct step *step_compile(struct case_source *the_case, const struct value *written, const char *where);

/* history.c: false if the case has no call and no delivery to judge. */
bool history_compile(struct case_source *source);
