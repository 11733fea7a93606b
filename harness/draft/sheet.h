/* The draft's text. A comment, a stub and a scalar each stay on one line, whatever a document put in them. */
#pragma once

#include "kontrak/data/value.h"

struct sheet {
    struct buffer text;
    struct value *entries; /* the values that were written, stubs aside */
    size_t depth;
};

struct sheet sheet_new(struct arena *arena);
void sheet_gap(struct sheet *sheet);
void sheet_comment(struct sheet *sheet, const char *format, ...) PRINTF_LIKE(2, 3);
/* Starts a mapping, which lasts until sheet_close(). */
void sheet_open(struct sheet *sheet, const char *key);
void sheet_close(struct sheet *sheet);
/* Writes nothing if `value` is NULL. Only a template keeps its ${...} alive. */
void sheet_entry(struct sheet *sheet, const char *key, const struct value *value);
/* An entry behind a #, under its hint. */
void sheet_stub(struct sheet *sheet, const char *hint, const char *key, const struct value *value);

/* A document's text goes into one only through template_literal(). */
struct value *template_of(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
const char *template_literal(struct arena *arena, const char *text);
/* A mapping of one member. */
struct value *pair_of(struct arena *arena, const char *key, const struct value *value);
/* The tree of some YAML of our own. */
const struct value *tree_of(struct arena *arena, const char *yaml);
