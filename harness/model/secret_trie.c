#include "secret_trie.h"

#include "secret_kind.h"

#include <ctype.h>
#include <stdlib.h>

/* The secrets that end at a node. Linking adds those that are a suffix of it. */
struct endings {
    uint32_t longest;     /* of those that count anywhere */
    uint8_t word_lengths; /* a bit for each length of those that count only as a whole word */
    bool is_distinctive;
};

/* Links are indexes, and 0 is the root. */
struct node {
    uint32_t child, sibling;
    uint32_t suffix; /* the longest proper suffix that is also in the trie */
    struct endings endings;
    unsigned char byte;
};

struct secret_trie {
    struct arena *arena;
    struct node *nodes;
    size_t node_count;
    uint32_t first[256]; /* the root's children, where a scan spends most of its time */
    bool is_linked;
};

void cover_add(struct cover *cover, size_t start, size_t end)
{
    if (!cover->ends)
        cover->ends = must_have(calloc(cover->length + 1, sizeof *cover->ends));
    if (cover->ends[start] < end)
        cover->ends[start] = (uint32_t)end;
}

struct secret_trie *secret_trie_new(struct arena *arena)
{
    struct secret_trie *trie = ARENA_NEW(arena, struct secret_trie);

    trie->arena = arena;
    ARENA_PUSH(arena, trie->nodes, trie->node_count, (struct node){0});
    return trie;
}

/* A form writes a space as a plus, so the two are one letter here. */
static unsigned char letter_of(char c)
{
    return c == '+' ? ' ' : (unsigned char)c;
}

static uint32_t child_of(const struct secret_trie *trie, uint32_t parent, unsigned char byte)
{
    if (parent == 0)
        return trie->first[byte];

    uint32_t child = trie->nodes[parent].child;

    while (child && trie->nodes[child].byte != byte)
        child = trie->nodes[child].sibling;
    return child;
}

static uint32_t add_child(struct secret_trie *trie, uint32_t parent, unsigned char byte)
{
    struct node node = {.sibling = trie->nodes[parent].child, .byte = byte};
    uint32_t child = (uint32_t)trie->node_count;

    ARENA_PUSH(trie->arena, trie->nodes, trie->node_count, node);
    trie->nodes[parent].child = child;
    if (parent == 0)
        trie->first[byte] = child;
    trie->is_linked = false;
    return child;
}

/* Returns whether that told it anything new. */
static bool merge_endings(struct endings *into, struct endings from)
{
    struct endings before = *into;

    into->longest = from.longest > into->longest ? from.longest : into->longest;
    into->word_lengths |= from.word_lengths;
    into->is_distinctive |= from.is_distinctive;
    return into->longest != before.longest || into->word_lengths != before.word_lengths ||
           into->is_distinctive != before.is_distinctive;
}

void secret_trie_add(struct secret_trie *trie, struct bytes secret)
{
    struct endings endings = {.is_distinctive = secret_is_distinctive(secret)};
    uint32_t at = 0;

    for (size_t i = 0; i < secret.length; i++) {
        uint32_t child = child_of(trie, at, letter_of(secret.data[i]));

        at = child ? child : add_child(trie, at, letter_of(secret.data[i]));
    }
    if (secret_is_wordlike(secret))
        endings.word_lengths = (uint8_t)(1U << secret.length);
    else
        endings.longest = (uint32_t)secret.length;
    if (merge_endings(&trie->nodes[at].endings, endings))
        trie->is_linked = false;
}

static inline uint32_t advance(const struct secret_trie *trie, uint32_t at, unsigned char byte)
{
    for (; at; at = trie->nodes[at].suffix) {
        uint32_t child = child_of(trie, at, byte);

        if (child)
            return child;
    }
    return trie->first[byte];
}

/* Put off until a search, so that adding many secrets links them once. */
static void link_suffixes(struct secret_trie *trie)
{
    if (trie->is_linked)
        return;

    uint32_t *queue = must_have(calloc(trie->node_count, sizeof *queue));

    for (size_t head = 0, tail = 1; head < tail; head++) {
        const struct node *parent = &trie->nodes[queue[head]];

        for (uint32_t child = parent->child; child; child = trie->nodes[child].sibling) {
            struct node *node = &trie->nodes[child];

            node->suffix = head == 0 ? 0 : advance(trie, parent->suffix, node->byte);
            merge_endings(&node->endings, trie->nodes[node->suffix].endings);
            queue[tail++] = child;
        }
    }
    free(queue);
    trie->is_linked = true;
}

bool secret_trie_finds_distinctive(struct secret_trie *trie, struct bytes text)
{
    uint32_t at = 0;

    link_suffixes(trie);
    for (size_t i = 0; i < text.length; i++) {
        at = advance(trie, at, letter_of(text.data[i]));
        if (at && trie->nodes[at].endings.is_distinctive)
            return true;
    }
    return false;
}

static bool is_word_edge(char inside, char outside, bool may_be_noise)
{
    if (may_be_noise && !isprint((unsigned char)outside) && !isspace((unsigned char)outside))
        return false;
    return !isalnum((unsigned char)inside) || !isalnum((unsigned char)outside);
}

static bool is_whole_word(struct bytes text, size_t start, size_t end, bool may_be_noise)
{
    return (start == 0 || is_word_edge(text.data[start], text.data[start - 1], may_be_noise)) &&
           (end == text.length || is_word_edge(text.data[end - 1], text.data[end], may_be_noise));
}

void secret_trie_cover(struct cover *cover, struct secret_trie *trie, struct bytes text, bool may_be_noise)
{
    uint32_t at = 0;

    link_suffixes(trie);
    for (size_t end = 1; end <= text.length; end++) {
        at = advance(trie, at, letter_of(text.data[end - 1]));

        struct endings endings = trie->nodes[at].endings;

        if (endings.longest)
            cover_add(cover, end - endings.longest, end);
        for (size_t length = 1; endings.word_lengths >> length; length++)
            if ((endings.word_lengths >> length & 1) && is_whole_word(text, end - length, end, may_be_noise))
                cover_add(cover, end - length, end);
    }
}
