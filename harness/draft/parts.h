/* What the files that make a draft share. */
#pragma once

#include "body.h"
#include "kontrak/draft/words.h"
#include "yaml_writer.h"

struct key {
    const struct value *location; /* NULL if the endpoint takes none */
    bool is_required;
    const struct value *max_length;
    const char *description;
};

/* What a list can be asked by. */
struct input {
    const char *name, *section; /* of a request: "query" or "json" */
    const char *description;
    struct facets facets;
    bool is_required; /* only of a body's members */
};

struct listing {
    const struct endpoint *endpoint;
    const char *noun; /* folded */
    struct node response;
    struct field page;
    const char *path;  /* of the array in a page */
    struct field item; /* whose path is @ */
    struct input *inputs;
    size_t input_count;
};

struct listings {
    struct listing *items;
    size_t count;
};

struct operation {
    const struct endpoint *endpoint;
    struct value *setup, *request;
    struct value *path_values; /* what stands for each parameter of the path, as template text */
    struct body body;
    struct key key;
    struct field response, id;
    const struct endpoint *reader, *remover;
    struct listings listings;
    bool lacks_amount; /* it moves money out, and its body cannot say how much */
};

struct draft {
    struct arena *arena;
    struct openapi api;
    struct yaml_writer writer;
    struct value *environment; /* what each variable holds, by its name */
    struct value *secrets;
    struct value *left_out; /* why an endpoint could not be drafted, by its name */
    const char *base_path;
    struct operation *operations;
    size_t operation_count;
    const char *preset;
    const struct value *preset_keys;
    const struct regex **address_patterns; /* compiled on first use */
};

#define MEANING_OF_API_URL "your test system's scheme, host and port, as in http://127.0.0.1:8080"
#define MEANING_OF_AWS_REGION "the region, such as us-east-1"

/* frame.c */
struct draft *draft_new(struct arena *arena);
/* Begins with the starter's lines for editors. */
struct yaml_writer draft_head(struct arena *arena);
void write_environment(struct yaml_writer *head, const struct draft *draft);
void write_identities_stub(struct yaml_writer *writer);
void write_request_id_stub(struct yaml_writer *writer);
void write_request_entry(struct yaml_writer *writer, const struct value *request);
void write_secrets(struct draft *draft);
const char *draft_text(const struct draft *draft, const struct yaml_writer *head);
/* ${env.NAME}, which the head of the draft then explains. */
const char *draft_env(struct draft *draft, const char *name, const char *meaning);
/* The same as a template. */
const struct value *draft_variable(struct draft *draft, const char *name, const char *meaning);
const struct value *draft_secret(struct draft *draft, const char *name, const char *meaning);

/* rank.c */
void rank_endpoints(struct openapi *api);

/* choose.c */
int choose_operations(struct draft *draft, const struct value *names, struct error *err);
void write_other_operations(struct draft *draft);

/* key.c */
/* `description` may be NULL. */
bool key_is_name(struct arena *arena, const char *name, const char *description);
struct key key_of(struct openapi *api, const struct endpoint *endpoint);
const struct value *key_section(struct draft *draft, const struct operation *operation);

/* request.c. If it cannot be made, api.fault says why. */
struct operation operation_make(struct draft *draft, const struct endpoint *endpoint);
/* Leaves the fault that operation_make() would, at less cost. */
void operation_check(struct draft *draft, const struct endpoint *endpoint);
/* The response's scalar of that name, at its top or in a wrapper such as `data`. */
struct field operation_field(const struct operation *operation, const char *folded);
/* `values` stand for the parameters of the path. */
struct value *request_at(struct draft *draft, const struct endpoint *endpoint, const struct value *values,
                         bool has_body);
/* A request about the resource that the operation made. *is_whole turns false if a value in it is a guess. */
const struct value *request_about(struct draft *draft, const struct operation *operation,
                                  const struct endpoint *endpoint, bool *is_whole);

/* parameters.c */
void request_add(struct arena *arena, struct value *request, const char *section, const char *name,
                 const struct value *value);
/* Adds the required headers and query parameters, and those that choose test mode. `made` is the operation
 * whose resource it is about, or NULL. */
bool parameters_add(struct draft *draft, struct value *request, const struct endpoint *endpoint,
                    const struct operation *made);

/* addresses.c. Each replaces the URLs, hosts, e-mail addresses and phone numbers. */
void addresses_replace_in_body(struct draft *draft, const struct endpoint *endpoint, struct body *body);
const struct value *addresses_replace_in_parameter(struct draft *draft, const struct endpoint *endpoint,
                                                   struct node parameter, const struct value *value);

/* amounts.c */
bool endpoint_pays_out(struct arena *arena, const struct endpoint *endpoint);
/* Makes every amount small, and adds one if there is none. False if the body has no way to say one. */
bool amounts_make_small(struct body *body);

/* upload.c */
/* The variable that holds the path of the file for that part, as ${env.NAME}. */
const struct value *draft_file(struct draft *draft, const char *part);
/* A request's `multipart`. */
const struct value *upload_parts(struct draft *draft, const struct body *body);

/* test_mode.c */
bool test_mode_is_name(struct arena *arena, const char *name);
/* What puts a flag of that name on the test side; NULL if it is no such flag. `now` may be NULL. */
const struct value *test_mode_value(const struct facets *facets, const char *name, const struct value *now);
void test_mode_set(struct body *body);

/* operation.c */
void write_operation(struct draft *draft, const struct operation *operation, bool has_own_key);
const struct value *schema_reference(struct arena *arena, const struct content *content);

/* listing.c. The next endpoint that may list what `maker` makes, going by its path. `after` starts as NULL.
 */
const struct endpoint *endpoint_next_lister(const struct openapi *api, const struct endpoint *maker,
                                            const struct endpoint *after);
struct listings listings_of(struct openapi *api, const struct endpoint *maker);
/* Where an item has the request's field with these names, as a path from @; or NULL. */
const char *listing_shows(const struct listing *listing, const char *names);
const struct input *listing_filter(const struct listing *listing, const char *names);

/* tally.c. NULL if no endpoint counts by the field that has ${ref}. */
const struct value *tally_probe(struct draft *draft, const struct operation *operation);

/* probe.c */
void write_effects(struct draft *draft, const struct operation *operation);
void write_effects_stub(struct yaml_writer *writer, const char *hint);

/* lifecycle.c */
void write_lifecycle_stub(struct draft *draft, const struct operation *operation);

/* server.c */
/* A line for each, with its variables at their defaults. */
const struct value *server_urls(const struct openapi *api, const struct endpoint *endpoint);
const char *server_base_path(const struct openapi *api, const struct endpoint *endpoint);
bool server_is_under(const struct openapi *api, const struct endpoint *endpoint, const char *domains);

/* security.c */
void write_auth(struct draft *draft);

/* login.c. NULL if the document has no endpoint to log in at. */
const struct value *login_auth(struct draft *draft);

/* dialect.c */
const char *preset_of(struct draft *draft);
void write_ids(struct draft *draft);

/* errors.c */
void write_errors(struct draft *draft);
