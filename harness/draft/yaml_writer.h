/* The draft's text. A comment, a stub and a scalar each stay on one line, whatever a document put in them. */
#pragma once

#include "kontrak/data/template.h"

struct yaml_writer {
    struct buffer text;
    struct value *entries; /* the values that were written, stubs aside */
    size_t depth;
};

struct yaml_writer yaml_writer_new(struct arena *arena);
void yaml_writer_gap(struct yaml_writer *writer);
void yaml_writer_comment(struct yaml_writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Starts a mapping, which lasts until yaml_writer_close(). */
void yaml_writer_open(struct yaml_writer *writer, const char *key);
void yaml_writer_close(struct yaml_writer *writer);
/* Writes nothing if `value` is NULL. Only a template keeps its ${...} alive. */
void yaml_writer_entry(struct yaml_writer *writer, const char *key, const struct value *value);
/* An entry behind a #, under its hint. */
void yaml_writer_stub(struct yaml_writer *writer, const char *hint, const char *key,
                      const struct value *value);

/* The tree of some YAML of our own. */
const struct value *tree_of(struct arena *arena, const char *yaml);
