#include "codec/objects/cron_job.h"

#include "codec/objects/meta.h"
#include "codec/objects/workload.h"

struct cron_job decode_cron_job(struct doc *doc, atom default_namespace)
{
    const struct meta *own = decode_meta(doc, KIND_JOB, default_namespace);
    struct doc *spec = field_object(doc, "spec", 0), *template = field_object(spec, "jobTemplate", 0);
    struct meta meta = *decode_template_meta(field_object(template, "metadata", 0), KIND_JOB, own->namespace);

    if (!template) {
        doc_fail(doc, "spec.jobTemplate", "is required");
        return (struct cron_job){0};
    }
    meta.name = atom_format("%s-next", atom_text(own->name));
    meta.controller = owner_intern(&(struct owner){ATOM("batch/v1"), ATOM("CronJob"), own->name, own->uid});

    struct cron_job cron = {decode_workload(template, meta_intern(&meta), true, false),
                            field_bool(spec, "suspend", 0)};
    return doc->document->failed ? (struct cron_job){0} : cron;
}
