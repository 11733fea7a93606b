#include "generators.h"

#include <string.h>

static const struct {
    const char *name;
    void (*generate)(struct case_input *input);
} generators[] = {
    {"vary", cases_vary},
    {"bad-credentials", cases_bad_credentials},
    {"refusal", cases_refusal},
    {"violations", cases_violations},
    {"encodings", cases_encodings},
    {"key-lengths", cases_key_lengths},
    {"overlong-key", cases_overlong_key},
    {"other-operation", cases_other_operation},
    {"retention", cases_retention},
    {"allowed-actions", cases_allowed_actions},
    {"actions", cases_actions},
    {"forgeries", cases_forgeries},
    {"stale", cases_stale},
    {"orders", cases_orders},
    {"earlier-states", cases_earlier_states},
    {"novelties", cases_novelties},
};

bool cases_generate(struct case_input *input, const char *generator)
{
    for (size_t i = 0; i < COUNT_OF(generators); i++) {
        if (strcmp(generators[i].name, generator) == 0) {
            generators[i].generate(input);
            return true;
        }
    }
    return false;
}

struct value *case_add(struct case_input *input, const char *title_format, ...)
{
    struct value *the_case = value_map(input->arena);
    va_list arguments;

    va_start(arguments, title_format);
    case_set_text(input, the_case, "title", arena_vprintf(input->arena, title_format, arguments));
    va_end(arguments);
    value_append(input->arena, input->cases, the_case);
    return the_case;
}

void case_set(struct case_input *input, struct value *the_case, const char *key, const struct value *value)
{
    value_set(input->arena, the_case, key, value ? value : &value_null);
}

void case_set_text(struct case_input *input, struct value *the_case, const char *key, const char *text)
{
    case_set(input, the_case, key, text ? value_string(input->arena, text) : NULL);
}

void case_set_number(struct case_input *input, struct value *the_case, const char *key, double number)
{
    case_set(input, the_case, key, value_number(input->arena, arena_printf(input->arena, "%.15g", number)));
}

const struct value *case_body(const struct case_input *input)
{
    const struct value *form = value_at(input->section, "request.form");

    return form ? form : value_at(input->section, "request.json");
}

const struct value *case_known_value(struct case_input *input, const struct value *node)
{
    const struct value *filled;
    struct error ignored = {0};

    if (!node->is_template)
        return node;
    return template_fill(&filled, input->arena, node, input->variables, &ignored) == 0 ? filled : node;
}
