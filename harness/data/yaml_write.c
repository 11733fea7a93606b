#include "kontrak/data/yaml.h"

#include "kontrak/data/number.h"
#include "kontrak/data/template.h"

#include <string.h>
#include <yaml.h>

struct writer {
    struct buffer text;
    yaml_emitter_t emitter;
    yaml_event_t event;
};

static int collect(void *text, unsigned char *data, size_t length)
{
    buffer_add(text, data, length);
    return 1;
}

/* Takes the result of the call that set up the writer's event. */
static bool emit(struct writer *writer, int is_set_up)
{
    return is_set_up && yaml_emitter_emit(&writer->emitter, &writer->event);
}

/* Also quotes what only YAML 1.1 gives another type, for the sake of other readers. */
static bool needs_quotes(struct bytes text)
{
    static const char *const words[] = {"null", "true", "false", "yes", "no", "on", "off", "~", "<<"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text.data, words[i]) == 0)
            return true;
    /* Unquoted, a curly quote or a non-breaking space would be taken for a slip. */
    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)text.data[i] >= 0x80)
            return true;
    return number_is_valid(text) || strspn(text.data, "0123456789+-.:_") == text.length ||
           strchr(text.data, '\n');
}

static bool write_scalar(struct writer *writer, const struct value *scalar)
{
    struct bytes text = value_bytes(scalar);
    bool is_quoted = scalar->type == VALUE_STRING && needs_quotes(text);

    if (!scalar->is_template)
        text = template_literal_bytes(writer->text.arena, text);
    return emit(writer, yaml_scalar_event_initialize(
                            &writer->event, NULL, NULL, (const yaml_char_t *)text.data, (int)text.length, 1,
                            1, is_quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE));
}

static yaml_sequence_style_t style_of(const struct value *list)
{
    FOR_ITEMS (item, list)
        if (!value_is_scalar(item))
            return YAML_BLOCK_SEQUENCE_STYLE;
    return YAML_FLOW_SEQUENCE_STYLE;
}

static bool write_node(struct writer *writer, const struct value *node)
{
    yaml_event_t *event = &writer->event;

    if (value_is_scalar(node))
        return write_scalar(writer, node);

    bool is_list = node->type == VALUE_LIST;
    bool ok =
        emit(writer,
             is_list ? yaml_sequence_start_event_initialize(event, NULL, NULL, 1, style_of(node))
                     : yaml_mapping_start_event_initialize(event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE));

    FOR_ITEMS (item, node)
        ok = ok && write_node(writer, item);
    FOR_MEMBERS (member, node)
        ok = ok && write_scalar(writer, member->key) && write_node(writer, member->value);
    return ok && emit(writer, is_list ? yaml_sequence_end_event_initialize(event)
                                      : yaml_mapping_end_event_initialize(event));
}

int yaml_write(struct bytes *out, struct arena *arena, const struct value *tree, struct error *err)
{
    struct writer writer = {.text = buffer_new(arena)};
    yaml_event_t *event = &writer.event;

    if (!yaml_emitter_initialize(&writer.emitter))
        return error_set(err, "out of memory");
    yaml_emitter_set_output(&writer.emitter, collect, &writer.text);
    yaml_emitter_set_unicode(&writer.emitter, 1);
    yaml_emitter_set_width(&writer.emitter, -1);

    bool ok = emit(&writer, yaml_stream_start_event_initialize(event, YAML_UTF8_ENCODING)) &&
              emit(&writer, yaml_document_start_event_initialize(event, NULL, NULL, NULL, 1)) &&
              write_node(&writer, tree) && emit(&writer, yaml_document_end_event_initialize(event, 1)) &&
              emit(&writer, yaml_stream_end_event_initialize(event));

    yaml_emitter_delete(&writer.emitter);
    *out = buffer_bytes(&writer.text);
    return ok ? 0 : error_set(err, "a value is not UTF-8 text, so it cannot be written as YAML");
}
