#include "render/explain/suggestions.h"

#include "render/terminal.h"
#include "wording/explain.h"

atom suggestion_result(const struct suggestion *suggestion)
{
    if (suggestion->fit_count > 1)
        return atom_format(" (then fits on %zu nodes)", suggestion->fit_count);
    return suggestion->node ? atom_format(" (then fits on %s)", suggestion->node) : NULL;
}

void print_suggestion(const char *lead, const struct suggestion *suggestion, const struct pod *pod)
{
    print_text(STYLE_PLAIN, "%s%s", lead, suggestion_describe(suggestion, pod));
    print_line(STYLE_FAINT, "%s", atom_text(suggestion_result(suggestion)));
}

void print_suggestions(const struct suggestions *suggestions, const struct pod *pod)
{
    if (suggestions->count == 0)
        return;
    print_heading(suggestions->count > 1 ? "Any one of these would make it fit" : "This would make it fit");
    VEC_EACH (suggestion, *suggestions)
        print_suggestion("  - ", suggestion, pod);
}
