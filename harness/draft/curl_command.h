/* The request that a curl command describes. Its texts may hold the marks of marks.h. */
#pragma once

#include "shell.h"

enum { MAX_CURL_FIELDS = 2000 };

struct curl_command {
    struct arena *arena;
    struct place place;
    const char *method;
    const char *origin; /* with no user */
    const char *path;
    /* Names and values. A name may come more than once in `query`, and in `body` if that is a form. */
    struct value *query, *headers;
    const char *body_key;     /* "json", "form" or "multipart"; NULL if there is no body */
    const struct value *body; /* of a multipart one, the text parts */
    struct value *files; /* and the others, as {file, type}; `file` is absent if the command has no path */
    const char *user;    /* name:password */
    const char *sigv4;   /* aws:amz:region:service */
    struct value *tls;
};

/* Finds the one command of the file that writes. */
int curl_command_read(struct curl_command *out, struct arena *arena, const char *path, struct error *err);

/* curl_body.c */

/* By its name in any letter case; or NULL. */
const char *curl_header(const struct curl_command *command, const char *name);
/* From a query or a form. */
void pairs_add(struct arena *arena, struct value *pairs, const char *encoded);
/* Takes what -d and the like gave. */
int curl_body_read(struct curl_command *command, struct bytes data, struct error *err);
/* Takes one -F. */
int curl_part_read(struct curl_command *command, const struct value *argument, bool is_literal,
                   struct error *err);
