/* Actions: the requests and commands that support a check and are not themselves under test. */
#pragma once

#include "kontrak/client/request.h"
#include "kontrak/io/child.h"

/* Fills in `command`, a list of words, and makes the exchange an EXEC of it. *out lives in the exchange.
 * It refuses a word in which the target's text could be more than data. */
int command_spell(struct child_command *out, struct exchange *exchange, const struct value *command,
                  const struct scope *scope, struct error *err);

/* Runs `command`, a list of words, from its file's folder. On success the caller holds *out, whose body is
 * the trimmed output. */
int command_run(struct exchange **out, struct case_context *context, enum role role,
                const struct value *command, const struct scope *scope);

/* Runs `outgoing->request`, a request or a command, whatever status it gets. The case holds *out. */
int action_try(struct exchange **out, struct case_context *context, const struct outgoing *outgoing);
/* The same, but anything other than a 2xx is inconclusive. */
int action_run(struct exchange **out, struct case_context *context, const struct outgoing *outgoing);

/* Runs a list of actions, and sets their captures in the intent. */
int actions_run(struct case_context *context, struct intent *intent, const struct value *actions);

/* Both make the finding inconclusive: the first unless the response is a 2xx. */
int action_require_success(struct case_context *context, struct exchange *exchange);
int action_found_nothing(struct case_context *context, struct exchange *exchange, const char *what,
                         const struct value *location);

struct reading {
    struct exchange *exchange; /* the case holds it */
    const struct value *value; /* NULL for no value; a number unless the probe has `value` */
};

int probe_read(struct reading *out, struct case_context *context, const struct intent *intent,
               const struct scope *scope, const struct value *probe);

/* A value that is no number counts as one. */
double reading_count(const struct reading *reading);
