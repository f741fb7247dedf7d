#include "render/explain/suggestions.h"

#include "render/terminal.h"
#include "wording/explain.h"

void print_suggestion(const char *lead, const struct suggestion *suggestion, const struct pod *pod)
{
    print_text(STYLE_PLAIN, "%s%s", lead, suggestion_describe(suggestion, pod));
    if (suggestion->fit_count > 1)
        print_line(STYLE_FAINT, " (then fits on %zu nodes)", suggestion->fit_count);
    else if (suggestion->node)
        print_line(STYLE_FAINT, " (then fits on %s)", suggestion->node);
    else
        print_line(STYLE_PLAIN, "%s", "");
}

void print_suggestions(const struct suggestions *suggestions, const struct pod *pod)
{
    if (suggestions->count == 0)
        return;
    print_heading(suggestions->count > 1 ? "Any one of these would make it fit" : "This would make it fit");
    VEC_EACH (suggestion, *suggestions)
        print_suggestion("  - ", suggestion, pod);
}
