/* A program of the build: prints a C file that holds each named YAML file as the tables of packed.h. */
#include "kontrak/data/document.h"

#include <stdio.h>

struct packer {
    struct arena *arena;
    size_t *children;
    unsigned char *texts;
    size_t node_count, child_count, text_count;
};

static size_t add_text(struct packer *packer, const struct value *scalar)
{
    size_t start = packer->text_count;

    for (size_t i = 0; i <= scalar->count; i++)
        ARENA_PUSH(packer->arena, packer->texts, packer->text_count, (unsigned char)scalar->text[i]);
    return start;
}

/* Gives the node's number. What an alias stands for is written again. */
static size_t print_node(struct packer *packer, const struct value *value)
{
    size_t *children = ARENA_ARRAY(packer->arena, size_t, 2 * value->count + 1), count = 0;

    FOR_ITEMS (item, value)
        children[count++] = print_node(packer, item);
    FOR_MEMBERS (member, value) {
        children[count++] = print_node(packer, member->key);
        children[count++] = print_node(packer, member->value);
    }
    size_t start = packer->child_count;

    for (size_t i = 0; i < count; i++)
        ARENA_PUSH(packer->arena, packer->children, packer->child_count, children[i]);
    if (value_is_scalar(value))
        start = add_text(packer, value);
    printf("{%d, %d, %d, %u, %u, %zu, %zu},\n", (int)value->type, value->is_template, value->is_unquoted,
           value->place.line, value->place.column, value->count, start);
    return packer->node_count++;
}

static int print_file(const char *path, int number)
{
    struct packer packer = {.arena = arena_new()};
    const struct value *root;
    struct error err;

    if (document_read(&root, packer.arena, path, &err) < 0) {
        fprintf(stderr, "%s:%u:%u: %s\n", path, err.place.line, err.place.column, err.cause);
        arena_free(packer.arena);
        return -1;
    }
    printf("static const struct packed_node nodes_%d[] = {\n", number);
    print_node(&packer, root);
    printf("};\nstatic const unsigned children_%d[] = {\n", number);
    for (size_t i = 0; i < packer.child_count; i++)
        printf("%zu,\n", packer.children[i]);
    printf("0};\nstatic const unsigned char texts_%d[] = {\n", number);
    for (size_t i = 0; i < packer.text_count; i++)
        printf("%d,\n", packer.texts[i]);
    puts("0};");
    arena_free(packer.arena);
    return 0;
}

int main(int count, char **paths)
{
    puts("#include \"packed.h\"");
    for (int i = 1; i < count; i++)
        if (print_file(paths[i], i) < 0)
            return 1;
    puts("const struct packed_file packed_files[] = {");
    for (int i = 1; i < count; i++)
        printf("{\"%s\", nodes_%d, sizeof nodes_%d / sizeof *nodes_%d, children_%d, texts_%d},\n", paths[i],
               i, i, i, i, i);
    puts("{0}};");
    return fflush(stdout) != 0;
}
