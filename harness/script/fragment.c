/* Holding the parts of a case to their shapes. */
#include "parts.h"

#include "kontrak/contract/fragment.h"

void case_refuse(struct case_source *source, struct place place, const char *format, ...)
{
    va_list arguments;

    if (source->has_failed)
        return;
    va_start(arguments, format);
    error_format(source->err, place, "%s", arena_vprintf(source->compiler->arena, format, arguments));
    va_end(arguments);
    source->has_failed = true;
}

const struct value *case_conform(struct case_source *source, const struct value *tree,
                                 const struct value *shape, const char *where,
                                 const struct template_scope *scope)
{
    struct fragment fragment = {tree, shape, where, &source->variables, scope, source->script->is_built_in};
    const struct value *conformed;

    if (source->has_failed)
        return NULL;
    if (fragment_conform(&conformed, source->compiler->arena, source->compiler->contract, &fragment,
                         source->err) == 0)
        return conformed;
    source->has_failed = true;
    return NULL;
}
