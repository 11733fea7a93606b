#include "kontrak/data/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_LIMIT = 5000000, DEPTH_LIMIT = 250000, HEAP_LIMIT_KIB = 32 << 10, STEP_LIMIT = 100000000 };
enum { STEPS_PER_ITEM = 4, BYTES_PER_STEP = 16, JIT_STACK_BYTES = 32 << 10 };

struct regex {
    pcre2_code *code;
    pcre2_jit_stack *stack; /* of a scanner */
};

struct effort {
    size_t steps, position;
};

static void release(void *argument)
{
    struct regex *regex = argument;

    pcre2_code_free(regex->code);
    pcre2_jit_stack_free(regex->stack);
}

/* NULL if the pattern is bad. */
static struct regex *compile(struct arena *arena, struct bytes pattern, uint32_t more_options,
                             struct error *err)
{
    const uint32_t options = PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C | more_options;
    PCRE2_SPTR text = (PCRE2_SPTR)(pattern.length ? pattern.data : "");
    PCRE2_SIZE offset;
    int problem;
    pcre2_code *code = pcre2_compile(text, pattern.length, options, &problem, &offset, NULL);

    /* JSON Schema writes \u0041 where PCRE2 writes \x{41}, and no one mode reads both. */
    if (!code && problem == PCRE2_ERROR_UNSUPPORTED_ESCAPE_SEQUENCE)
        code = pcre2_compile(text, pattern.length, options | PCRE2_ALT_BSUX, &problem, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR cause[160];

        pcre2_get_error_message(problem, cause, sizeof cause);
        (void)error_set(err, "bad regular expression at offset %zu: %s", offset, (const char *)cause);
        return NULL;
    }

    struct regex *regex = ARENA_NEW(arena, struct regex);

    regex->code = code;
    arena_defer(arena, release, regex);
    return regex;
}

int regex_compile(const struct regex **out, struct arena *arena, struct bytes pattern, struct error *err)
{
    *out = compile(arena, pattern, PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_AUTO_CALLOUT, err);
    return *out ? 0 : -1;
}

int regex_compile_scanner(const struct regex **out, struct arena *arena, struct bytes pattern,
                          struct error *err)
{
    struct regex *regex = compile(arena, pattern, 0, err);

    if (!regex)
        return -1;
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    /* Or it would take as much of each task's stack, whose pages then stay in memory. */
    regex->stack = pcre2_jit_stack_create(JIT_STACK_BYTES, JIT_STACK_BYTES, NULL);
    *out = regex;
    return 0;
}

size_t regex_size(const struct regex *regex)
{
    size_t size = 0;

    pcre2_pattern_info(regex->code, PCRE2_INFO_SIZE, &size);
    return size;
}

/* PCRE2's match limit starts afresh at each position of the subject. This one is for the whole search. */
static int count_steps(pcre2_callout_block *block, void *context)
{
    struct effort *effort = context;

    effort->steps += STEPS_PER_ITEM;
    if (block->current_position > effort->position)
        effort->steps += block->current_position - effort->position;
    effort->position = block->current_position;
    return effort->steps > STEP_LIMIT ? PCRE2_ERROR_CALLOUT : 0;
}

static enum regex_result search(const struct regex *regex, struct bytes subject, struct bytes *found,
                                struct bytes *group, struct regex_cursor *cursor)
{
    static pcre2_match_context *limits;
    pcre2_match_data *match = must_have(pcre2_match_data_create(2, NULL));
    const char *text = subject.length ? subject.data : "";
    struct effort effort = {cursor->steps, cursor->position};

    if (!limits) {
        limits = must_have(pcre2_match_context_create(NULL));
        pcre2_set_match_limit(limits, MATCH_LIMIT);
        pcre2_set_depth_limit(limits, DEPTH_LIMIT);
        pcre2_set_heap_limit(limits, HEAP_LIMIT_KIB);
    }
    pcre2_set_callout(limits, count_steps, &effort);
    pcre2_jit_stack_assign(limits, NULL, regex->stack);

    int rc = pcre2_match(regex->code, (PCRE2_SPTR)text, subject.length, cursor->position, 0, match, limits);

    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(match);

    if (rc >= 0 && found)
        *found = (struct bytes){text + span[0], span[1] - span[0]};
    if (rc >= 0 && group) {
        size_t pair = rc != 1 && span[2] != PCRE2_UNSET ? 2 : 0;

        *group = (struct bytes){text + span[pair], span[pair + 1] - span[pair]};
        cursor->position = span[1] > span[0] ? span[1] : span[1] + 1;
    }
    cursor->steps = effort.steps;
    pcre2_match_data_free(match);
    if (rc >= 0)
        return REGEX_MATCH;
    return rc == PCRE2_ERROR_NOMATCH ? REGEX_NO_MATCH : REGEX_GAVE_UP;
}

enum regex_result regex_search(const struct regex *regex, struct bytes subject, struct bytes *found)
{
    return search(regex, subject, found, NULL, &(struct regex_cursor){0});
}

enum regex_result regex_search_more(const struct regex *regex, struct bytes subject, size_t *steps)
{
    struct regex_cursor cursor = {.steps = *steps};
    enum regex_result result = search(regex, subject, NULL, NULL, &cursor);

    *steps = cursor.steps;
    return result;
}

enum regex_result regex_next(const struct regex *regex, struct bytes subject, struct regex_cursor *cursor,
                             struct bytes *group)
{
    if (cursor->position > subject.length)
        return REGEX_NO_MATCH;
    /* Each search checks the UTF-8 of all that is left. */
    cursor->steps += (subject.length - cursor->position) / BYTES_PER_STEP;
    return search(regex, subject, NULL, group, cursor);
}
