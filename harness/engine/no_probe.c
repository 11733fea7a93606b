/* What becomes of a pass that no probe backs, and the probe to add. */
#include "no_probe.h"

#include "kontrak/data/json.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/data/template.h"
#include "kontrak/model/payload.h"

#include <string.h>

/* The first member of the body that holds ${ref}, as a JSONPath. */
static const struct member *find_reference(const char **path, struct arena *arena, const struct value *tree,
                                           const char *where)
{
    FOR_MEMBERS (member, tree) {
        const char *inner = jsonpath_member(arena, where, value_bytes(member->key));
        const struct member *found = find_reference(path, arena, member->value, inner);

        if (found)
            return found;
        if (value_is_scalar(member->value) && template_mentions(member->value, "ref")) {
            *path = inner;
            return member;
        }
    }
    return NULL;
}

static const char *quoted(struct arena *arena, const char *text)
{
    return json_text(arena, value_string(arena, text));
}

/* It asks the request's own collection for the reference, and filters again in case the list does not. */
static const char *probe_for(struct arena *arena, const struct value *operation, const char **advice)
{
    const struct value *request = value_get(operation, "request");
    const char *kind = value_get(request, "path") ? "path" : "url",
               *address = value_text(value_get(request, kind));
    const char *path = "@.reference", *name = "reference", *text = "${ref}", *last = strrchr(address, '/');
    const struct member *reference = find_reference(&path, arena, payload_fields(request), "@");

    *advice = "point it at a list of what the request makes";
    if (reference) {
        name = reference->key->text;
        text = reference->value->text;
    } else if (last && strstr(last, "${ref}")) {
        path = "@.id";
        name = "id";
        text = last + 1;
    } else if (strstr(address, "${")) {
        return arena_printf(arena, "effects: {%s: %s, items: \"$.data[*]\"}", kind, quoted(arena, address));
    } else {
        *advice = "send ${ref} in a field of the request, and point it at a list that shows that field";
    }
    if (last && last > address && strstr(last, "${ref}"))
        address = arena_copy(arena, address, (size_t)(last - address));
    return arena_printf(arena, "effects: {%s: %s, query: {%s: %s}, items: %s}", kind, quoted(arena, address),
                        quoted(arena, name), quoted(arena, text),
                        quoted(arena, arena_printf(arena, "$..[?%s == '%s']", path, text)));
}

void no_probe_conclude(struct finding *finding, const struct value *contract, struct subject subject)
{
    struct arena *arena = finding->arena;
    const char *owner = subject.name ? arena_printf(arena, "operations.%s", subject.name) : "receiver";

    if (finding->verdict != VERDICT_PASS || !finding->needs_probe)
        return;
    if (section_is_trusted(contract, subject.section)) {
        finding->rests_on_responses = true;
        return;
    }
    finding_compare(finding, NULL, NULL);
    if (value_get(subject.section, "effects") && !subject.name)
        finding_set(
            finding, VERDICT_INCONCLUSIVE,
            "the items of the receiver's effects probe match one thing at most, so it cannot count to two");
    else if (value_get(subject.section, "effects"))
        finding_set(
            finding, VERDICT_INCONCLUSIVE,
            "the effects probe of %s goes by ${id}, so it cannot see what a refused or lost request made",
            owner);
    else
        finding_set(finding, VERDICT_INCONCLUSIVE,
                    "the responses look right, but %s has no effects probe to count what really happened",
                    owner);

    const char *probe = "effects: {path: \"/orders/${resource_id}/payments\", items: \"$.data[*]\"}";
    const char *advice = "point it at a list of what an event causes";

    if (value_get(subject.section, "request"))
        probe = probe_for(arena, subject.section, &advice);
    finding->probe_to_add = probe;
    finding->fix = arena_printf(
        arena,
        "Put this line under %s, and %s. Or set trust_responses: true, to judge on ids and statuses alone.",
        owner, advice);
}
