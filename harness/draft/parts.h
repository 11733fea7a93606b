/* What the files that make a draft share. */
#pragma once

#include "body.h"
#include "sheet.h"
#include "words.h"

struct key {
    const struct value *location; /* NULL if the endpoint takes none */
    bool is_required;
    const struct value *max_length;
    const char *description;
};

struct operation {
    const struct endpoint *endpoint;
    struct value *setup, *request;
    struct value *path_values; /* what stands for each parameter of the path, as template text */
    struct body body;
    struct key key;
    struct field response, id;
    const struct endpoint *reader, *remover;
};

struct draft {
    struct arena *arena;
    struct openapi api;
    struct sheet sheet;
    struct value *environment; /* what each variable holds, by its name */
    struct value *secrets;
    struct value *left_out; /* why an endpoint could not be drafted, by its name */
    const char *base_path;
    struct operation *operations;
    size_t operation_count;
    const char *preset;
    const struct value *preset_keys;
};

/* ${env.NAME}, which the head of the draft then explains. */
const char *draft_env(struct draft *draft, const char *name, const char *meaning);
const struct value *draft_secret(struct draft *draft, const char *name, const char *meaning);

/* rank.c */
void rank_endpoints(struct openapi *api);

/* choose.c */
int choose_operations(struct draft *draft, const struct value *names, struct error *err);
void write_other_operations(struct draft *draft);

/* key.c */
struct key key_of(struct openapi *api, const struct endpoint *endpoint);
const struct value *key_section(struct draft *draft, const struct operation *operation);

/* request.c. If it cannot be made, api.fault says why. */
struct operation operation_make(struct draft *draft, const struct endpoint *endpoint);
/* A request about the resource that the operation made. *is_whole turns false if a value in it is a guess. */
const struct value *request_about(struct draft *draft, const struct operation *operation,
                                  const struct endpoint *endpoint, bool *is_whole);

/* parameters.c */
void request_add(struct arena *arena, struct value *request, const char *section, const char *name,
                 const struct value *value);
const char *path_fill(struct arena *arena, const char *path, const struct value *values);
/* The names in a path's braces, in order. */
const struct value *path_names(struct arena *arena, const char *path);
/* Adds the required headers and query parameters. `made` is the operation whose resource it is about, or
 * NULL. */
bool parameters_add(struct draft *draft, struct value *request, const struct endpoint *endpoint,
                    const struct operation *made);

/* operation.c */
void write_operation(struct draft *draft, const struct operation *operation, bool has_own_key);
const struct value *schema_reference(struct arena *arena, const struct content *content);

/* stubs.c */
void write_effects_stub(struct draft *draft, const struct operation *operation);
void write_lifecycle_stub(struct draft *draft, const struct operation *operation);

/* server.c */
/* A line for each, with its variables at their defaults. */
const struct value *server_urls(const struct openapi *api, const struct endpoint *endpoint);
const char *server_base_path(const struct openapi *api, const struct endpoint *endpoint);
bool server_is_under(const struct openapi *api, const struct endpoint *endpoint, const char *domains);

/* security.c */
void write_auth(struct draft *draft);
bool is_credential(struct draft *draft, const char *header);

/* dialect.c */
const char *preset_of(struct draft *draft);
void write_ids(struct draft *draft);

/* errors.c */
void write_errors(struct draft *draft);
