/* Contract files, merged, checked and filled with their defaults. The keys are in
 * scenarios/shapes/. */
#pragma once

#include "kontrak/data/template.h"

#include <jansson.h>

/* A file that is already in memory. */
struct contract_text {
    const char *path;
    struct bytes text;
};

struct contract_sources {
    const struct contract_text *first; /* goes under the files; may be NULL */
    const char *const *paths;
    size_t path_count;
    const struct value *vars; /* from --var: a map of strings, or NULL */
    const char *base_url;     /* from --base-url, or NULL */
};

struct contract {
    /* Settings are filled in. Requests, actions, events and edits keep their templates, and steps are as
     * written. Each operation has its own `idempotency` and `lifecycle`, or lacks the key if that is off. */
    const struct value *root;
    struct scope variables;      /* `vars` */
    const struct value *written; /* merged, with no template or default filled in */
    struct schema_library *schemas;
    struct step_schemas *step_schemas;
};

/* Sends and starts nothing. */
int contract_load(struct contract *out, struct arena *arena, const struct contract_sources *sources,
                  struct error *err);

/* A list of the paths of its schemas, its uploads and the target's log. */
const struct value *contract_named_files(struct arena *arena, const struct contract *contract);

/* Every secret that the files and the environment tell of, and what each is made from. */
struct secrets *contract_secrets(struct arena *arena, const struct contract *contract);

/* YAML that loads as the same contract, but for secrets that the files spell out: it holds none. */
int contract_print(struct bytes *out, struct arena *arena, const struct contract *contract,
                   struct error *err);

/* The same as a new JSON object, with the paths of files as they were named. */
json_t *contract_json(const struct contract *contract, struct secrets *secrets);

/* "sha256:..." of what contract_print() shows, and of the schemas' files. */
const char *contract_digest(struct arena *arena, const struct contract *contract);

/* A draft-07 JSON Schema of one contract file, for editors. `verbs` has the shape of a step for each verb. */
int contract_editor_schema(const struct value **out, struct arena *arena, const struct value *verbs,
                           struct error *err);

/* `limits.max_requests`, or else the least that a run's budget is. */
double contract_budget(const struct value *contract);
