/* What every unit test needs: cmocka, an arena that lasts for the test, trees, and files. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kontrak/data/jsonpath.h"
#include "kontrak/model/exchange.h"

extern struct arena *test_arena;

int test_begin(void **state);
int test_end(void **state);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, test_begin, test_end)

/* Fails the test if the text does not parse. Errors name it test.yaml. */
const struct value *yaml(const char *text);
const struct jsonpath *path_of(const char *text);
const struct value *document_at(const char *path);
const struct value *embedded(const char *path);
/* For published suites, which are no part of the tree. */
void skip_without(const char *path);

/* The folder goes when the test ends, with all that is in it. */
const char *in_new_folder(const char *name);
/* Returns the path. */
const char *write_file(const char *path, const char *text);
const char *contents(const char *path);

/* It lasts for the test. */
struct exchange *test_exchange(enum role role);
/* Returns the connection. */
int send_to_loopback(const char *port, const char *text);

size_t occurrences(const char *text, const char *part);

void assert_contains(const char *text, const char *part);
/* Compares with the value's compact JSON. */
void assert_json(const struct value *value, const char *expected);
