/* connection.h: the runtime of a command that a person runs and watches: drain, cordon, roll and shadow. */
#pragma once
#include "control/task.h"

/* Zero it. It must not move once it is open. */
struct connection {
    struct features features; /* as the user chose them; set it before opening */
    struct loop *loop;
    struct client *client;
    struct runtime *runtime;
    struct task *task; /* while it runs */
    bool interrupted;  /* by a signal */
};

/* Follows the kinds that have their KIND_BIT in `followed`, and returns once it has them. It waits up to
 * `patience_ms` for a server that is away, but not for one that refuses. Free it even after a failure. */
bool connection_open(struct connection *connection, const struct kubeconfig_options *where, uint64_t followed,
                     int64_t patience_ms, struct error *err);
void connection_free(struct connection *connection);

/* The same in two steps, between which controllers can be added and say what they follow. */
bool connection_begin(struct connection *connection, const struct kubeconfig_options *where,
                      const char *component, struct error *err);
bool connection_sync(struct connection *connection, int64_t patience_ms, struct error *err);
/* In place of that second step, if no controller has said. */
bool connection_follow(struct connection *connection, uint64_t followed, int64_t patience_ms,
                       struct error *err);

bool connection_run(struct connection *connection, struct task *task); /* returns whether it succeeded */
