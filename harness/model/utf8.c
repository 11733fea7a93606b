#include "utf8.h"

size_t utf8_read(uint32_t *code, struct bytes text, size_t at)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data + at;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > text.length - at)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    return *code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff) ? 0 : length;
}

bool utf8_add_repaired(struct buffer *out, struct bytes text, size_t max_length)
{
    for (size_t at = 0; at < text.length;) {
        uint32_t code;
        size_t length = utf8_read(&code, text, at);
        struct bytes character = length && code ? (struct bytes){text.data + at, length} : bytes_of("\ufffd");

        if (character.length > max_length)
            return false;
        buffer_add(out, character.data, character.length);
        max_length -= character.length;
        at += length ? length : 1;
    }
    return true;
}
