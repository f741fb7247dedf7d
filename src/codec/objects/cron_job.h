/* cron_job.h: a CronJob, as the Job that it would start. */
#pragma once
#include "codec/format/format.h"
#include "model/workload.h"

struct cron_job {
    const struct workload *next; /* named NAME-next, with the CronJob as its controller; NULL on failure */
    bool suspended;
};

struct cron_job decode_cron_job(struct doc *doc, atom default_namespace); /* not from protobuf */
