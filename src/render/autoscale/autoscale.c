#include "render/autoscale/autoscale.h"

#include "render/autoscale/json.h"
#include "render/autoscale/page.h"
#include "render/autoscale/text.h"

void draw_scaled_cluster(void *report, const struct cluster *cluster)
{
    html_add_cluster(report, cluster);
}

void output_scale_plan(const struct setting *setting, enum output_format format,
                       const struct scale_plan *plan, struct html_report *nodes)
{
    if (format == OUTPUT_JSON) {
        write_scale_plan(plan, setting);
    } else if (format == OUTPUT_HTML) {
        show_scale_plan(plan, setting, nodes);
    } else {
        print_warnings(setting);
        print_scale_plan(plan);
    }
}
