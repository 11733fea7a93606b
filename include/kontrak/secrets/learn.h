/* Secrets that nobody declared. Each is hidden where it stands under a sensitive name. Once learned it is
 * hidden everywhere, unless it is under 8 bytes, a plain word, a number or a time. Nothing here keeps a
 * pointer. */
#pragma once

#include "kontrak/data/value.h"
#include "kontrak/secrets/redact.h"

void secrets_learn(struct secrets *secrets, struct bytes value);
/* For what is only near a secret, such as a part of its template: it is learned if it looks random. */
void secrets_learn_if_random(struct secrets *secrets, struct bytes value);
/* All of a value that has a sensitive name, such as a capture. Takes NULL. */
void secrets_learn_tree(struct secrets *secrets, const struct value *tree);

/* Whatever stands under a sensitive name in a body, a URL or any other text. */
void secrets_learn_text(struct secrets *secrets, struct bytes text);
void secrets_learn_header(struct secrets *secrets, const char *name, const char *value);
/* Learns the value, and hides it in that header even if it is too weak to be learned. */
void secrets_learn_in_header(struct secrets *secrets, const char *name, struct bytes value);

/* Keeps a value readable that evidence needs, such as an id, unless it is a declared secret. One under 8
 * bytes is spared only under this name. */
void secrets_spare(struct secrets *secrets, struct bytes name, struct bytes value);
/* For a run with no end in sight: forgets what was spared after the first such call, and before the last. */
void secrets_age_spared(struct secrets *secrets);
