#include "kontrak/steps/kinds.h"

/* A row for each file here. Those after `wait` are for built-in checks only. */
#define VERBS(ROW)                                                                                           \
    ROW(send)                                                                                                \
    ROW(call)                                                                                                \
    ROW(deliver)                                                                                             \
    ROW(race)                                                                                                \
    ROW(probe)                                                                                               \
    ROW(hook)                                                                                                \
    ROW(stub)                                                                                                \
    ROW(wait)                                                                                                \
    ROW(lead_up)                                                                                             \
    ROW(follow)                                                                                              \
    ROW(trespass)                                                                                            \
    ROW(reach)                                                                                               \
    ROW(storm)                                                                                               \
    ROW(survey)                                                                                              \
    ROW(disturb)                                                                                             \
    ROW(listen)                                                                                              \
    ROW(detain)                                                                                              \
    ROW(run)                                                                                                 \
    ROW(signal)                                                                                              \
    ROW(log)                                                                                                 \
    ROW(token)

#define DECLARE(verb) extern const struct step_kind verb##_kind;
#define LIST(verb) &verb##_kind,

VERBS(DECLARE)

const struct step_kind *const step_kinds[] = {VERBS(LIST) NULL};
