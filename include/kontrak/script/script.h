/* A check, or a recording that checks share, compiled for one subject. Its steps' YAML is not read again. */
#pragma once

#include "kontrak/data/allowance.h"
#include "kontrak/model/finding.h"
#include "kontrak/script/invariant.h"
#include "kontrak/sign/signature.h"

#include <jansson.h>

struct script_case {
    const char *title;             /* NULL for the one case of a script that names none */
    const struct value *constants; /* a map with `case`, for the templates that the run fills in */
    struct steps steps, finally;
    struct intent_plan **intents;
    size_t intent_count;
    struct invariant *invariants; /* under `history` */
    size_t invariant_count;
    struct traits traits;
};

struct script {
    const char *id;
    size_t number; /* among those of its compiler */
    struct subject subject;
    bool is_built_in, is_recording;
    struct finding unmet; /* a skip if the contract lacks what it needs; it then has nothing more */

    const struct script *control; /* must pass first */
    const struct script **uses;   /* recordings to judge, in place of steps of its own */
    size_t use_count;
    const struct value *constants; /* that all its cases share */
    struct script_case *cases;
    size_t case_count, rounds;
    bool has_steps, has_history;
    const struct value *judge;
    const struct value *retry; /* of the section that it is `for` */
    struct traits traits;      /* the counts are for its own steps, and all else for its recordings too */
};

struct compiler {
    struct arena *arena;
    const struct contract *contract;
    const struct step_kind *const *kinds; /* ends in NULL */
    const struct value *recordings;       /* a map, by id */
    struct signature_traits signature;    /* the receiver's */

    json_t *known; /* the numbers of the recordings that have been compiled */
    const struct script **scripts;
    size_t script_count;
    struct allowance allowance; /* of the contract's own checks */
};

/* The fields up to `signature` are the caller's to set, and the rest start zeroed. */
int script_compile(const struct script **out, struct compiler *compiler, const struct value *check,
                   struct subject subject, bool is_built_in, struct error *err);

enum { MAX_TRIES = 5 };

/* How often a case may be played until its verdict stands. A race that was none aside, what a user asked to
 * be sent is sent once. */
static inline size_t script_tries(const struct script *script)
{
    return script->is_built_in ? MAX_TRIES : 1;
}

/* Makes the finding a skip, and fails, unless the contract has the check's `needs`. */
int script_check_needs(struct finding *finding, const struct compiler *compiler, const struct value *check,
                       struct subject subject);
/* One of those, in words. */
const char *need_describe(struct arena *arena, const struct value *need);

/* The shape of a step for each public verb, as contract_editor_schema() takes them. */
const struct value *step_shapes(struct arena *arena, const struct step_kind *const *kinds);
