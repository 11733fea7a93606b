#include "fill_in.h"

#include "kontrak/base/embedded.h"

#include <stdio.h>
#include <string.h>

void fill_in_print(struct arena *arena, const char *name, const struct value *blanks)
{
    for (const char *at = embedded_find(arena_printf(arena, "harness/cli/%s.in", name))->text; *at; at++) {
        size_t length = *at == '@' ? strcspn(at + 1, "@") : 0;
        const struct value *text =
            length && at[length + 1] ? value_get_bytes(blanks, (struct bytes){at + 1, length}) : NULL;

        if (text) {
            fputs(text->text, stdout);
            at += length + 1;
        } else {
            putchar(*at);
        }
    }
}
