/* A step as it is written, while its kind parses it. The first error stands, and later calls do no harm, so a
 * parser reads from top to bottom. */
#pragma once

#include "kontrak/contract/template_scope.h"
#include "kontrak/script/script.h"

/* The case that the step is in. */
struct case_source {
    struct compiler *compiler;
    const struct value *check;
    const struct script *script;
    struct script_case *built;
    struct scope variables; /* those that are known now */
    struct error *err;
    bool has_failed;

    struct value *captures; /* a map of the names that the steps so far capture */
    struct value *pending;  /* the same for the present step */
    size_t steps_so_far;
    bool sees_throttling; /* a step so far does not wait it out */
    bool has_waited_as_told;
    const char *invariant_of; /* the intent's name, while the steps are an invariant's */
};

struct step_source {
    struct case_source *the_case;
    struct arena *arena;
    const struct contract *contract;
    bool is_built_in, is_in_race;
    bool follows_retry_after;

    const struct step_kind *kind;
    const struct value *written;
    const char *where;
    const struct value *argument; /* what follows the verb */
    struct intent_plan *intent;
    const char *more_names; /* a shape whose `late` names are in scope too, or NULL */
    bool *is_taken;         /* for each member */
};

/* The key's value, which fits its shape; NULL if the step lacks it. */
const struct value *step_take(struct step_source *source, const char *key);
/* These three must be known now. */
const char *step_take_text(struct step_source *source, const char *key);
bool step_take_flag(struct step_source *source, const char *key);
/* The place of its word among `words`, which ends in NULL; `absent` if the step lacks the key. */
int step_take_choice(struct step_source *source, const char *key, const char *const *words, int absent);
struct quantity step_take_quantity(struct step_source *source, const char *key);
struct quantity quantity_of(const struct value *value);
bool step_has(const struct step_source *source, const char *key);

/* An error at the key: "WHERE.KEY why". */
void step_refuse(struct step_source *source, const char *key, const char *format, ...) PRINTF_LIKE(3, 4);
void step_refuse_at(struct step_source *source, struct place place, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* An error at `name`, with the nearest of `known`: a list's items or a mapping's keys. */
void step_refuse_name(struct step_source *source, const struct value *name, const char *what,
                      const struct value *known);

/* A name of `identities`, or nobody. */
const char *step_take_identity(struct step_source *source, const char *key);
/* Later steps may use the variable. */
void step_declare(struct step_source *source, const char *name);

/* From here on, the step acts on its intent's dealings with that subject. */
void step_bind(struct step_source *source, struct subject subject);
/* The same for the receiver, or the operation that makes its resources. */
void step_bind_receiver(struct step_source *source);
/* After that, for a step that delivers events. */
void step_note_delivery(struct step_source *source);
/* Another intent of the case, made on first use. */
struct intent_plan *step_intent_named(struct step_source *source, const char *name);

/* Splits OPERATION.REST. *rest is "" if there is no more. False if no operation has such a name. */
bool step_find_operation(struct subject *out, const char **rest, const struct step_source *source,
                         const char *name);
/* The place in the receiver's `sequence` of the state. */
size_t step_find_state(struct step_source *source, const struct value *state);

/* A step within this one, which must be of a kind that can race. NULL on an error. */
struct step *step_compile_member(struct step_source *race, const struct value *written, size_t index);
