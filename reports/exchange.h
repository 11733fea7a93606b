/* A whole exchange on a terminal, marked as curl -v marks it. */
#pragma once

#include "page.h"

#include <jansson.h>

/* A body is cut after `max_lines`. */
void page_put_exchange(struct page *page, size_t column, const json_t *exchange, size_t max_lines);
