/* YAML and JSON files as trees whose nodes know their place. */
#pragma once

#include "kontrak/data/value.h"

enum {
    DOCUMENT_MAX_BYTES = 32 << 20,
    DOCUMENT_MAX_NODES = 3000000, /* keys and values, with each alias counted as all that it stands for */
};

#define DOCUMENT_ENCODING_ADVICE "save the file as UTF-8, or as UTF-16 with a byte order mark"

/* Takes UTF-8, and UTF-16 with a BOM. An empty file gives a null. */
int document_read(const struct value **out, struct arena *arena, const char *path, struct error *err);

/* Only the text of a file, as UTF-8. */
int document_text(struct source *out, struct arena *arena, const char *path, size_t max_length,
                  struct error *err);

/* `path` only names the text in errors. */
int document_parse(const struct value **out, struct arena *arena, const char *path, struct bytes text,
                   struct error *err);

/* A YAML file of scenarios/ that is compiled in, by its path in the source tree. */
int document_embedded(const struct value **out, struct arena *arena, const char *path, struct error *err);
