#include "kontrak/data/number.h"

#include <ctype.h>
#include <math.h>
#include <openssl/bn.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SHIFT = 4096 };

/* 0.DIGITS times ten to `exponent`. The digits have no zero at either end, and may hold a point. */
struct decimal {
    int sign;
    const char *first, *end;
    long long exponent;
};

static size_t digits_at(struct bytes text, size_t at)
{
    size_t end = at;

    while (end < text.length && isdigit((unsigned char)text.data[end]))
        end++;
    return end - at;
}

static bool has_at(struct bytes text, size_t at, const char *choices)
{
    return at < text.length && text.data[at] && strchr(choices, text.data[at]);
}

size_t number_span(struct bytes text)
{
    size_t at = has_at(text, 0, "-"), whole = digits_at(text, at);

    if (whole == 0)
        return 0;
    at += text.data[at] == '0' ? 1 : whole;
    if (has_at(text, at, ".") && digits_at(text, at + 1) > 0)
        at += 1 + digits_at(text, at + 1);
    if (has_at(text, at, "eE")) {
        size_t start = at + 1 + has_at(text, at + 1, "+-");

        if (digits_at(text, start) > 0)
            at = start + digits_at(text, start);
    }
    return at;
}

bool number_is_valid(struct bytes text)
{
    return text.length > 0 && number_span(text) == text.length;
}

static struct decimal decimal_of(const char *text)
{
    struct decimal number = {.sign = *text == '-' ? -1 : 1};

    text += *text == '-';
    const char *point = text + strcspn(text, ".eE"), *end = text + strcspn(text, "eE");

    number.exponent = *end ? (long long)fmax(-1e17, fmin(1e17, strtod(end + 1, NULL))) : 0;
    number.first = text + strspn(text, "0.");
    while (end > number.first && (end[-1] == '0' || end[-1] == '.'))
        end--;
    number.end = end;
    number.exponent += point - number.first + (number.first > point);
    if (number.first >= end)
        number.sign = 0;
    return number;
}

int number_compare(const char *a, const char *b)
{
    struct decimal x = decimal_of(a), y = decimal_of(b);

    if (x.sign != y.sign || x.sign == 0)
        return x.sign - y.sign;
    if (x.exponent != y.exponent)
        return x.exponent < y.exponent ? -x.sign : x.sign;
    for (; x.first < x.end && y.first < y.end; x.first++, y.first++) {
        x.first += *x.first == '.';
        y.first += *y.first == '.';
        if (*x.first != *y.first)
            return (*x.first - *y.first) * x.sign;
    }
    return ((x.first < x.end) - (y.first < y.end)) * x.sign;
}

/* The power of ten that the last digit stands for. The number is not zero. */
static long long last_place(struct decimal number)
{
    size_t length = (size_t)(number.end - number.first);

    return number.exponent - (long long)length + (memchr(number.first, '.', length) != NULL);
}

bool number_is_integer(const char *text)
{
    struct decimal number = decimal_of(text);

    return number.sign == 0 || last_place(number) >= 0;
}

/* The digits as a whole number, with `zeros` more at the end; its remainder if there is a `modulus`. */
static BIGNUM *digits_of(struct decimal number, long long zeros, const BIGNUM *modulus)
{
    BIGNUM *whole = must_have(BN_new());
    BN_CTX *scratch = must_have(BN_CTX_new());

    while (number.first < number.end || zeros-- > 0) {
        int digit = number.first < number.end ? *number.first++ : '0';

        if (digit != '.' && !(BN_mul_word(whole, 10) && BN_add_word(whole, (BN_ULONG)(digit - '0')) &&
                              (!modulus || BN_nnmod(whole, whole, modulus, scratch))))
            must_have(NULL);
    }
    BN_CTX_free(scratch);
    return whole;
}

bool number_is_multiple(const char *text, const char *divisor)
{
    struct decimal x = decimal_of(text), y = decimal_of(divisor);

    if (x.sign == 0 || last_place(x) < last_place(y))
        return x.sign == 0;

    /* Zeros add only factors of 2 and 5, and the divisor has fewer of those than it has bits. */
    BIGNUM *modulus = digits_of(y, 0, NULL);
    long long zeros = last_place(x) - last_place(y), enough = BN_num_bits(modulus);
    BIGNUM *remainder = digits_of(x, zeros < enough ? zeros : enough, modulus);
    bool divides = BN_is_zero(remainder);

    BN_free(remainder);
    BN_free(modulus);
    return divides;
}

/* The digits without sign or exponent, after one spare zero. NULL if they would be too many. */
static char *written_out(struct arena *arena, const char *text)
{
    text += *text == '-';
    long whole = (long)strcspn(text, ".eE"), end = (long)strcspn(text, "eE"), count = end - (whole < end);
    long shift = text[end] ? strtol(text + end + 1, NULL, 10) : 0;
    struct buffer out = buffer_new(arena);

    if (shift > LONGEST_SHIFT || shift < -LONGEST_SHIFT)
        return NULL;

    long point = whole + shift;

    for (long i = point < 0 ? point - 1 : -1; i < count || i < point; i++) {
        if (i == point)
            buffer_add_char(&out, '.');
        buffer_add(&out, i < 0 || i >= count ? "0" : &text[i + (i >= whole)], 1);
    }
    return out.data;
}

/* 0.25 becomes 0.75. It must not be zero. */
static void subtract_from_one(char *fraction)
{
    char *digit = fraction + strlen(fraction) - 1;

    while (*digit == '0')
        digit--;
    *digit = (char)('0' + 10 - (*digit - '0'));
    while (*--digit != '.')
        *digit = (char)('9' - (*digit - '0'));
}

const char *number_plus_one(struct arena *arena, const char *text)
{
    char *sum = written_out(arena, text);

    if (!sum)
        return "1";

    char *digit = sum + strcspn(sum, ".") - 1;

    if (number_compare(text, "0") >= 0) {
        for (; *digit == '9'; digit--)
            *digit = '0';
        ++*digit;
    } else if (number_compare(text, "-1") <= 0) {
        for (; *digit == '0'; digit--)
            *digit = '9';
        --*digit;
    } else {
        subtract_from_one(sum);
    }
    while (sum[0] == '0' && isdigit((unsigned char)sum[1]))
        sum++;
    return number_compare(text, "-1") < 0 ? arena_printf(arena, "-%s", sum) : sum;
}
