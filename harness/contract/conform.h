/* A merged tree against its shape: settings filled in, values checked, defaults added. */
#pragma once

#include "kontrak/contract/template_scope.h"
#include "kontrak/data/template.h"

/* A node whose shape names a rule. Rules wait until the whole contract is there. */
struct ruled_node {
    const char *rule, *where;
    struct value *node;
};

struct conformer {
    struct arena *arena;
    struct error *err;
    struct scope variables; /* its allowance is that of the whole contract */
    const struct value *identities, *operations;
    struct schema_library *schemas;
    struct step_schemas *step_schemas; /* NULL outside a step */
    bool is_built_in;
    bool is_lenient;          /* no template is looked into, and no rule is noted */
    struct ruled_node *ruled; /* a node comes after those inside it */
    size_t ruled_count;
};

/* The tree's keys must be known ones. */
int conform_tree(const struct value **out, struct conformer *conformer, const struct value *tree,
                 const struct value *shape, const char *where);
/* The same for a tree whose templates may use the names in `scope`, and so wait for the run. */
int conform_late(const struct value **out, struct conformer *conformer, const struct value *tree,
                 const struct value *shape, const char *where, const struct template_scope *scope);
