#include "../support/testing.h"

#include "kontrak/contract/fragment.h"
#include "kontrak/engine/catalogue.h"

static struct catalogue load(void)
{
    struct catalogue catalogue;
    struct error err = {0};

    assert_int_equal(catalogue_load(&catalogue, test_arena, &err), 0);
    assert_true(catalogue.checks->count > 0 && catalogue.recordings->count > 0);
    return catalogue;
}

static void assert_sound(const struct catalogue *catalogue, const struct value *script)
{
    const char *control = value_text(value_get(script, "control"));
    struct error err = {0};

    struct contract_text text = {"empty.yaml", bytes_of("kontrak: 1")};
    struct contract contract;

    assert_int_equal(contract_load(&contract, test_arena, &(struct contract_sources){.first = &text}, &err),
                     0);

    struct scope variables = {.allowance = &(struct allowance){0}};
    struct fragment fragment = {script, yaml("built_in_check"), "check", &variables, .is_built_in = true};

    if (fragment_conform(&script, test_arena, &contract, &fragment, &err) < 0)
        fail_msg("%s: %s", check_id(script), err.cause);
    if (control && !value_get(catalogue->recordings, control))
        fail_msg("%s: there is no control %s", check_id(script), control);
    FOR_ITEMS (name, value_get(script, "uses"))
        if (!value_get(catalogue->recordings, name->text))
            fail_msg("%s: there is no recording %s", check_id(script), name->text);
}

TEST(every_check_and_recording_has_only_known_keys)
{
    struct catalogue catalogue = load();

    FOR_ITEMS (check, catalogue.checks)
        assert_sound(&catalogue, check);
    FOR_MEMBERS (recording, catalogue.recordings)
        assert_sound(&catalogue, recording->value);
}

TEST(every_check_has_an_id_of_its_own_and_explains_itself)
{
    struct catalogue catalogue = load();
    const struct value *keys = yaml("[title, level, does, why, fix]");

    FOR_ITEMS (check, catalogue.checks) {
        assert_ptr_equal(check_named(catalogue.checks, check_id(check)), check);
        FOR_ITEMS (key, keys)
            if (value_bytes(value_get(check, key->text)).length == 0)
                fail_msg("%s has no %s", check_id(check), key->text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_check_and_recording_has_only_known_keys),
        CASE(every_check_has_an_id_of_its_own_and_explains_itself),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
