/* Cases about who is calling. */
#include "generators.h"

static void add_caller(struct casting *casting, const char *title, const char *identity)
{
    struct value *the_case = case_add(casting, "%s", title);

    case_set_text(casting, the_case, "as", identity);
    case_set(casting, the_case, "altered", identity ? &value_false : &value_true);
}

void cases_bad_credentials(struct casting *casting)
{
    add_caller(casting, "no credentials", "nobody");
    add_caller(casting, "credentials altered in the middle", NULL);
    if (value_at(casting->contract, "identities.expired"))
        add_caller(casting, "expired credentials", "expired");
}
