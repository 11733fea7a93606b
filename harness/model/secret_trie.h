/* Finds every secret, as it is written, in one pass over a text (Aho-Corasick). */
#pragma once

#include "kontrak/base/buffer.h"

#include <stdint.h>

/* The parts of a text to hide. They may overlap. Free `ends` when done. */
struct cover {
    size_t length;  /* of the text */
    uint32_t *ends; /* for each offset, where a part that starts there ends, or 0; NULL while there is none */
};

void cover_add(struct cover *cover, size_t start, size_t end);

struct secret_trie;

struct secret_trie *secret_trie_new(struct arena *arena);
void secret_trie_add(struct secret_trie *trie, struct bytes secret);

bool secret_trie_finds_distinctive(struct secret_trie *trie, struct bytes text);

/* `may_be_noise` is for text that was decoded on a guess: only printable characters end a word there. */
void secret_trie_cover(struct cover *cover, struct secret_trie *trie, struct bytes text, bool may_be_noise);
