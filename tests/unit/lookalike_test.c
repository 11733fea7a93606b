#include "../support/testing.h"

#include "kontrak/cases/lookalike.h"
#include "kontrak/data/regex.h"

TEST(an_unknown_id_keeps_the_shape_of_a_real_one)
{
    static const char *const rows[][2] = {
        {"42", "^9[0-9]{8}$"},
        {"1000000042", "^1[0-9]{9}$"},
        {"pay_7", "^pay_9[0-9]{8}$"},
        {"ch_3Nk9xQ", "^ch_[0-9][A-Z][a-z][0-9][a-z][A-Z]$"},
        {"0b9f6c1e-5d2a-4e7b-9c3d-7a1f0e2b4c6d", "^0b9f6c1e-5d2a-4e7b-9c3d-[0-9a-f]{12}$"},
        {"01ARZ3NDEKTSV4RRFFQ69G5FAV", "^[0-9A-HJKMNP-TV-Z]{26}$"},
    };

    for (size_t i = 0; i < 50 * COUNT_OF(rows); i++) {
        const char *const *row = rows[i % COUNT_OF(rows)];
        const struct value *real = yaml(row[0]), *fake = lookalike_id(test_arena, real);
        const struct regex *shape;
        struct error err;

        assert_int_equal(regex_compile(&shape, test_arena, bytes_of(row[1]), &err), 0);
        if (fake->type != real->type || value_equal(fake, real) ||
            regex_search(shape, value_bytes(fake), NULL) != REGEX_MATCH)
            fail_msg("%s became %s", row[0], fake->text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_unknown_id_keeps_the_shape_of_a_real_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
