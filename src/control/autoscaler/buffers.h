/* buffers.h: follows CapacityBuffers and, where it is their controller, writes their status. Decisions go by
 * the spec alone. */
#pragma once
#include "control/autoscaler/requests.h"

/* Zero it, and set `requests`, which keeps the buffers and follows their PodTemplates. Until it is started,
 * the other functions do nothing. */
struct buffers {
    struct requests *requests;
    struct informer *informer;
    VEC(struct buffer_write *) writes;
};

void buffers_start(struct buffers *buffers);
void buffers_catch_up(struct buffers *buffers);
bool buffers_are_known(const struct buffers *buffers);
void buffers_report(struct buffers *buffers, const struct scale_plan *plan);
void buffers_free(struct buffers *buffers);

/* Gives `take` each buffer and, if there is one, each PodTemplate. It runs the loop. What may not be listed,
 * and a document that `take` fails, is a warning. */
bool buffers_read_once(struct client *client, bool (*take)(void *context, const struct input_object *object),
                       void *context, struct warnings *warnings, struct error *err);
