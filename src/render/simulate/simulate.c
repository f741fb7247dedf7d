#include "render/simulate/simulate.h"

#include "render/simulate/json.h"
#include "render/simulate/page.h"
#include "render/simulate/text.h"

void output_simulation(struct setting *setting, enum output_format format,
                       const struct simulation *simulation, const struct node *model)
{
    if (format == OUTPUT_JSON)
        simulation_print_json(simulation, setting);
    else if (format == OUTPUT_HTML)
        simulation_print_html(simulation, setting, model);
    else
        simulation_print(simulation, setting, model);
}
