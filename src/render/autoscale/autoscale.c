#include "render/autoscale/autoscale.h"

#include "render/autoscale/json.h"
#include "render/autoscale/page.h"
#include "render/autoscale/text.h"

void output_scale_plan(struct setting *setting, enum output_format format, struct html_report *page,
                       const struct scale_plan *plan)
{
    if (format == OUTPUT_JSON) {
        write_scale_plan(plan, setting);
    } else if (format == OUTPUT_HTML) {
        show_scale_plan(page, setting, plan);
    } else {
        print_warnings(setting);
        print_scale_plan(plan);
    }
}
