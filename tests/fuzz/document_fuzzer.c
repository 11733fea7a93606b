/* One text, read as YAML, JSON, a form and Prometheus metrics. What is written must read back the same. */
#include "fuzzing.h"

#include "kontrak/data/document.h"
#include "kontrak/data/form.h"
#include "kontrak/data/json.h"
#include "kontrak/data/prometheus.h"
#include "kontrak/data/yaml.h"

static void check_json(struct arena *arena, const struct value *tree)
{
    for (enum json_style style = JSON_STYLE_COMPACT; style <= JSON_STYLE_ODD; style++) {
        struct buffer text = buffer_new(arena);
        const struct value *again;
        struct error err;

        json_write(&text, tree, style);
        REQUIRE(json_read(&again, arena, buffer_bytes(&text), &err) == 0 && value_equal(again, tree));
    }
}

static void check_yaml(struct arena *arena, const struct value *tree)
{
    struct bytes text;
    struct error err = {0};

    if (succeeded(arena, yaml_write(&text, arena, tree, &err), &err))
        REQUIRE(value_equal(parsed(arena, text), tree));
}

/* A name with a stray bracket has no exact way back, but the two spellings must agree. */
static void check_form(struct arena *arena, const struct value *form)
{
    struct buffer plain = buffer_new(arena), odd = buffer_new(arena);

    form_write(&plain, form, false);
    form_write(&odd, form, true);
    REQUIRE(value_equal(form_read(arena, buffer_bytes(&plain)), form_read(arena, buffer_bytes(&odd))));
}

void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    const struct value *tree = parsed(arena, parts[0]), *file;
    struct error err = {0};

    if (tree)
        check_yaml(arena, tree);

    bool is_file = succeeded(arena, document_read(&file, arena, "input.json", &err), &err);

    if (succeeded(arena, json_read(&tree, arena, parts[0], &err), &err)) {
        REQUIRE(!is_file || value_equal(file, tree));
        check_json(arena, tree);
    }
    check_form(arena, form_read(arena, parts[0]));
    prometheus_sum(&(double){0}, parts[0], "requests");
}
