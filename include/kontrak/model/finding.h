/* What a step, a judge or a whole check found. Functions that take one return 0, or -1 once it is decided. */
#pragma once

#include "kontrak/model/exchange.h"

/* From the mildest: of several cases, the last in this order stands. */
enum verdict { VERDICT_SKIP, VERDICT_PASS, VERDICT_INCONCLUSIVE, VERDICT_FAIL };

/* One of a check's cases that failed, or that could not be judged. */
struct broken_case {
    const char *name; /* the same in every run */
    const char *message;
    /* What a baseline compares besides the name. */
    const char *symptom; /* such as "status 409", with no id, time or count in it; may be NULL */
    bool has_extra_effect;
};

struct finding {
    struct arena *arena;
    enum verdict verdict;
    const char *message, *expected, *actual;
    const char *missing;       /* on a skip, the contract key to add; NULL if the check does not apply */
    bool is_worth_another_try; /* with fresh intents; the verdict stands if the tries run out */
    bool is_of_control;
    bool is_proven;          /* a failure that no lost response can explain, such as a second effect */
    bool is_past_ttl;        /* so the target was free to act again */
    bool met_noise;          /* a pass that did, or a failure that rests on a gateway error */
    bool is_only_warning;    /* a failure that the contract's dialect tolerates */
    bool lacked_probe;       /* a probe step had none to read */
    bool needs_probe;        /* and the check's rule is about a number of effects */
    bool rests_on_responses; /* a pass that stands so, under trust_responses */
    const char *fix;         /* in place of the check's own advice */
    const char *probe_to_add;
    struct broken_case *broken, *unjudged;
    size_t broken_count, unjudged_count;
    const struct value *figures; /* a map of more fields for the result, which reports draw; or NULL */
    struct exchange **evidence;
    size_t evidence_count;
    size_t decisive; /* the id of the exchange that the verdict turned on, if one did; else 0 */
};

struct finding finding_new(struct arena *arena);

void finding_set(struct finding *finding, enum verdict verdict, const char *format, ...) PRINTF_LIKE(3, 4);

/* Macros, so that static analysis sees the -1. */
#define finding_fail(finding, ...) (finding_set((finding), VERDICT_FAIL, __VA_ARGS__), -1)
#define finding_prove(finding, ...) ((finding)->is_proven = true, finding_fail((finding), __VA_ARGS__))
#define finding_unsure(finding, ...) (finding_set((finding), VERDICT_INCONCLUSIVE, __VA_ARGS__), -1)
#define finding_skip(finding, ...) (finding_set((finding), VERDICT_SKIP, __VA_ARGS__), -1)

/* Inconclusive, because of an error that showed only once the run was under way. */
void finding_set_error(struct finding *finding, const struct error *err);
#define finding_error(finding, err) (finding_set_error((finding), (err)), -1)

void finding_compare(struct finding *finding, const char *expected, const char *actual);
void finding_add_figure(struct finding *finding, const char *name, const struct value *figure);
/* Holds the exchange's excerpt. */
void finding_cite(struct finding *finding, struct exchange *exchange);
/* Inconclusive, because the exchange is `unread`. */
int finding_unread(struct finding *finding, struct exchange *exchange);

/* Lists the case, unless one of that name is listed. */
void finding_add_broken(struct finding *finding, const char *name, const char *message);
/* The same for a case that was inconclusive, which another's failure would hide. */
void finding_add_unjudged(struct finding *finding, const char *name, const char *message);
/* Lists the other's cases of both kinds. One that is listed already gains the symptoms that it lacks. */
void finding_add_cases(struct finding *into, const struct finding *other);
bool finding_has_broken(const struct finding *finding, const char *name);
/* Makes `into` a copy in its own arena. */
void finding_copy(struct finding *into, const struct finding *from);

/* Makes the exchange that was cited last the decisive one. */
void finding_turn_on_last(struct finding *finding);
/* The exchange that the verdict turned on, or NULL. */
const struct exchange *finding_decisive(const struct finding *finding);
bool finding_rests_on_gateway_error(const struct finding *finding);
