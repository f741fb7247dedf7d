#include "render/simulate/gate.h"

#include "render/output.h"
#include "render/terminal.h"
#include "wording/ruling.h"

enum { FAULTS_SHOWN = 10, NOTES_SHOWN = 5 };

static void print_fault(const struct fault *fault, struct setting *setting)
{
    struct fault_advice advice = fault_advise(setting, fault);

    print_heading("%s: %s", fault_reason_name(fault->reason), fault->object);
    print_line(STYLE_PLAIN, "  %s", advice.cause);
    if (advice.remedy)
        print_line(STYLE_PLAIN, "  To mend it: %s", advice.remedy);
}

void ruling_print(const struct ruling *ruling, struct setting *setting)
{
    size_t faults = ruling->faults.count, notes = ruling->notes.count;

    print_warnings(setting);
    print_line(faults > 0 ? STYLE_BAD : STYLE_GOOD, "%s", ruling_headline(ruling));
    for (size_t i = 0; i < MIN(faults, FAULTS_SHOWN); i++)
        print_fault(&ruling->faults.items[i], setting);
    if (faults > FAULTS_SHOWN)
        print_heading("and %zu more; -o json lists all", faults - FAULTS_SHOWN);
    if (notes > 0)
        print_heading("Not counted");
    for (size_t i = 0; i < MIN(notes, NOTES_SHOWN); i++)
        print_line(STYLE_PLAIN, "  %s", (atom)ruling->notes.items[i]);
    if (notes > NOTES_SHOWN)
        print_line(STYLE_FAINT, "  and %zu more; -o json lists all", notes - NOTES_SHOWN);
}
