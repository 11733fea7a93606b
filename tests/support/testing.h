/* What every unit test needs: cmocka, an arena that lasts for the test, and trees from YAML text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kontrak/data/value.h"

extern struct arena *test_arena;

int test_begin(void **state);
int test_end(void **state);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, test_begin, test_end)

/* Fails the test if the text does not parse. Errors name it test.yaml. */
const struct value *yaml(const char *text);

void assert_contains(const char *text, const char *part);
/* Compares with the value's compact JSON. */
void assert_json(const struct value *value, const char *expected);
