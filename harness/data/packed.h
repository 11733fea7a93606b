/* The YAML files that are compiled in, parsed when the program is built: parsing them took half of a short
 * run. pack.c writes these tables, and packed.c reads them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct packed_node {
    unsigned char type; /* an enum value_type */
    bool is_template, is_unquoted;
    unsigned line, column;
    unsigned count;
    unsigned start; /* of a scalar in `texts`; of a list's items, or a map's keys and values, in `children` */
};

struct packed_file {
    const char *path;
    const struct packed_node *nodes; /* each after its children, so the root is the last */
    size_t node_count;
    const unsigned *children;
    const unsigned char *texts;
};

/* The last entry has no path. */
extern const struct packed_file packed_files[];
