/* dry_run.h: the API server's own word on manifests, and on one pod of each template. Every write is a dry
 * run. It blocks, so it is only for commands that run no controller. A zeroed one is empty. */
#pragma once
#include "codec/input/input.h"
#include "kube/client.h"
#include "plan/setting.h"

struct dry_runs {
    VEC(struct asked_manifest *) manifests;
};

/* `object` is the decoded one, or NULL for a kind that berth does not read. */
void dry_runs_add(struct dry_runs *dry_run, const struct input_object *input, const void *object,
                  atom default_namespace);

/* Asks, and applies to the setting what the server does not refuse. Where it gives no verdict, berth's own
 * rules decide and the object is among the setting's `unconfirmed`. It sweeps values. */
void dry_runs_apply(struct dry_runs *dry_run, struct client *client, struct setting *setting);
void dry_runs_free(struct dry_runs *dry_run);
