/* One business intent: a `ref`, a key, and the variables that all of its requests share. */
#pragma once

#include "kontrak/client/run.h"
#include "kontrak/model/subject.h"

/* The value that one ${uuid()} or ${now()} was given. */
struct drawn {
    const void *occurrence;
    const struct value *value;
};

/* Remembers them, so that a duplicate has the same bytes. */
struct draws {
    struct arena *arena;
    struct drawn *items;
    size_t count;
};

struct intent {
    struct arena *arena;
    struct secrets *secrets;
    struct leftovers *leftovers; /* where what it makes is noted */
    struct subject subject;
    const char *tenant; /* an identity's name; NULL leaves it to the subject's request */
    const char *ref;
    struct value *variables;
    struct scope scope, tenant_scope;
    struct draws draws;
};

/* It has a fresh `ref` and `key`. Its set-up has not run. */
struct intent *intent_new(struct arena *arena, const struct run *run, struct subject subject,
                          const char *tenant);

/* The same intent, whose variables it shares, as another identity. */
struct intent *intent_as(const struct intent *intent, const struct run *run, const char *tenant);

/* Copies the value. A NULL leaves the variable as it was. Under a sensitive name it becomes a secret. */
void intent_set(struct intent *intent, const char *name, const struct value *value);
const struct value *intent_get(const struct intent *intent, const char *name);

/* The identity that it acts as unless a request names another. */
const char *intent_identity(const struct intent *intent);

/* A key that fits the operation's `max_length`, or has just `length` characters if that is not 0. */
const struct value *intent_fresh_key(const struct intent *intent, size_t length);

/* A scope's `resolve`, with a `struct draws` as its context. */
int draws_resolve(const struct value **out, struct arena *arena, const struct template_part *part,
                  void *context, struct error *err);
