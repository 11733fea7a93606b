#include "kontrak/client/intent.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/random.h"
#include "kontrak/client/identity.h"
#include "kontrak/secrets/learn.h"
#include "kontrak/secrets/names.h"

#include <string.h>

enum { REF_LENGTH = 20, UUID_LENGTH = 36, ALPHANUMERIC_LENGTH = 32 };
/* They fit a 64-bit integer. */
enum { DIGITS_LENGTH = 18 };

int draws_resolve(const struct value **out, struct arena *arena, const struct template_part *part,
                  void *context, struct error *err)
{
    struct draws *draws = context;
    bool is_uuid = strcmp(part->name, "uuid") == 0;

    (void)arena, (void)err;
    if (!part->is_call || (!is_uuid && strcmp(part->name, "now") != 0))
        return 0;
    for (size_t i = 0; i < draws->count && !*out; i++)
        if (draws->items[i].occurrence == part->occurrence)
            *out = draws->items[i].value;
    if (*out)
        return 0;
    *out = value_string(draws->arena,
                        is_uuid ? random_uuid(draws->arena) : clock_rfc3339(draws->arena, clock_unix()));
    ARENA_PUSH(draws->arena, draws->items, draws->count, ((struct drawn){part->occurrence, *out}));
    return 0;
}

const struct value *intent_fresh_key(const struct intent *intent, size_t length)
{
    const struct value *rules = value_get(intent->subject.section, "idempotency"),
                       *format = value_get(rules, "format");
    size_t longest = value_size(value_get(rules, "max_length")), usual = UUID_LENGTH;
    struct arena *arena = intent->arena;

    if (value_is_text(format, "digits"))
        usual = DIGITS_LENGTH;
    else if (value_is_text(format, "alphanumeric"))
        usual = ALPHANUMERIC_LENGTH;
    if (length == 0)
        length = longest > 0 && longest < usual ? longest : usual;
    /* With no leading zero, which a store of numbers would drop. */
    if (value_is_text(format, "digits"))
        return value_string(arena, arena_printf(arena, "%s%s", random_from(arena, "123456789", 1),
                                                random_from(arena, "0123456789", length - 1)));
    if (usual == UUID_LENGTH && length == UUID_LENGTH)
        return value_string(arena, random_uuid(arena));
    return value_string(arena, random_alphanumeric(arena, length));
}

const char *intent_identity(const struct intent *intent)
{
    return intent->tenant ? intent->tenant : value_text(value_at(intent->subject.section, "request.as"));
}

struct intent *intent_new(struct arena *arena, const struct run *run, struct subject subject,
                          const char *tenant)
{
    struct intent *intent = ARENA_NEW(arena, struct intent);

    *intent = (struct intent){.arena = arena,
                              .secrets = run->secrets,
                              .leftovers = run->leftovers,
                              .subject = subject,
                              .tenant = tenant,
                              .ref = random_alphanumeric(arena, REF_LENGTH),
                              .variables = value_map(arena),
                              .draws = {.arena = arena}};
    intent->tenant_scope =
        (struct scope){run->variables, .variables = identity_variables(run, intent_identity(intent))};
    intent->scope =
        (struct scope){&intent->tenant_scope, intent->variables, draws_resolve, .context = &intent->draws};
    intent_set(intent, "ref", value_string(arena, intent->ref));
    if (value_get(subject.section, "request"))
        intent_set(intent, "key", intent_fresh_key(intent, 0));
    if (run->callback_url)
        intent_set(intent, "callback_url", value_string(arena, run->callback_url));
    return intent;
}

struct intent *intent_as(const struct intent *intent, const struct run *run, const char *tenant)
{
    struct intent *view = ARENA_NEW(intent->arena, struct intent);

    *view = *intent;
    view->tenant = tenant;
    view->tenant_scope = (struct scope){&intent->tenant_scope, .variables = identity_variables(run, tenant)};
    view->scope.parent = &view->tenant_scope;
    return view;
}

void intent_set(struct intent *intent, const char *name, const struct value *value)
{
    if (!value)
        return;
    value_set(intent->arena, intent->variables, name, value_copy(intent->arena, value));
    if (name_is_sensitive(bytes_of(name)))
        secrets_learn_tree(intent->secrets, value);
    else if (!value->is_untrusted && (strcmp(name, "ref") == 0 || strcmp(name, "key") == 0))
        secrets_spare(intent->secrets, bytes_of(name), value_bytes(value));
}

const struct value *intent_get(const struct intent *intent, const char *name)
{
    return value_get(intent->variables, name);
}
