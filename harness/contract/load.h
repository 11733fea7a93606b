/* The parts of loading a contract that a lone layer shares. */
#pragma once

#include "conform.h"
#include "kontrak/contract/contract.h"

struct conformer conformer_new(struct arena *arena, struct error *err);
/* Appends each file to `layers`, once its keys are known ones. */
int load_files(struct value *layers, struct arena *arena, const struct contract_sources *sources,
               struct error *err);
/* `preset` may be NULL. A fault of the whole is the first file's, and never the preset's. */
const struct value *load_merge(struct arena *arena, const struct value *preset, const struct value *layers);
/* Leaves *out NULL if the files name none. */
int load_preset(const struct value **out, struct conformer *conformer, const struct value *merged);
/* Gives each operation the top-level sections that apply to it. */
const struct value *load_hand_down(struct arena *arena, const struct value *merged);
/* Whether layers merge the value key by key. */
bool load_is_section(const struct value *shape, const struct value *value);
