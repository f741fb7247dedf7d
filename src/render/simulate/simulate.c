#include "render/simulate/simulate.h"

#include "render/simulate/gate.h"
#include "render/simulate/json.h"
#include "render/simulate/markdown.h"
#include "render/simulate/page.h"
#include "render/simulate/text.h"

void output_simulation(struct setting *setting, enum output_format format, struct html_report *page,
                       const struct simulation *simulation, const struct node *model)
{
    if (format == OUTPUT_JSON)
        simulation_print_json(simulation, NULL, setting);
    else if (format == OUTPUT_HTML)
        simulation_print_html(page, simulation, NULL, setting, model);
    else
        simulation_print(simulation, setting, model);
}

void output_ruling(struct setting *setting, enum output_format format, struct html_report *page,
                   const struct simulation *simulation, const struct ruling *ruling)
{
    if (format == OUTPUT_JSON)
        simulation_print_json(simulation, ruling, setting);
    else if (format == OUTPUT_HTML)
        simulation_print_html(page, simulation, ruling, setting, NULL);
    else if (format == OUTPUT_MARKDOWN)
        ruling_print_markdown(ruling, setting);
    else
        ruling_print(ruling, setting);
}
