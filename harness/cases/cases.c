#include "generators.h"
#include "kontrak/model/payload.h"

#include <string.h>

bool cases_generate(struct case_input *input, const char *name)
{
    static const struct generator *const tables[] = {
        keys_generators,         calls_generators,      edits_generators,   refusals_generators,
        callers_generators,      violations_generators, actions_generators, events_generators,
        dependencies_generators, deliveries_generators,
    };

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct generator *generator = tables[i]; generator->name; generator++) {
            if (strcmp(generator->name, name) == 0) {
                generator->generate(input);
                return true;
            }
        }
    }
    return false;
}

void cases_none(struct case_input *input, const char *missing, const char *why)
{
    input->missing = missing;
    input->why_none = why;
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

struct value *case_add_step(struct case_input *input, struct value *steps, const char *verb,
                            const struct value *argument)
{
    struct value *step = value_map(input->arena);

    case_set(input, step, verb, argument);
    value_append(input->arena, steps, step);
    return step;
}

const struct value *case_map_of(const struct case_input *input, const char *key, const struct value *value)
{
    struct value *map = value_map(input->arena);

    value_set(input->arena, map, key, value);
    return map;
}

bool name_has_any(const char *name, const char *const *words)
{
    for (; *words; words++)
        if (strcasestr(name, *words))
            return true;
    return false;
}

const struct value *case_body(const struct case_input *input)
{
    if (!value_at(input->section, "request.multipart"))
        return payload_fields(value_get(input->section, "request"));

    struct value *texts = value_map(input->arena);

    FOR_MEMBERS (part, value_at(input->section, "request.multipart"))
        if (value_is_scalar(part->value))
            value_add(input->arena, texts, part->key, part->value);
    return texts;
}

const struct value *case_known_value(struct case_input *input, const struct value *node)
{
    const struct value *filled;
    struct error ignored = {0};

    if (!node->is_template)
        return node;
    return template_fill(&filled, input->arena, node, input->variables, &ignored) == 0 ? filled : node;
}
