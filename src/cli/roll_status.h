/* roll_status.h: a roll's progress, printed once or served as metrics. */
#pragma once
#include "cli/drain_shared.h"
#include "io/serve/serve.h"

enum exit_status print_roll_status(const struct source_options *options, const struct arguments *arguments,
                                   const char *selector, const char *revision, const char *lease_namespace);

/* Everything is borrowed. */
struct roll_exporter {
    const struct connection *connection;
    const struct arguments *arguments;
    const char *selector, *revision;
    struct server *server;
};

/* Serves /metrics over plain HTTP whenever the connection's loop runs. */
bool roll_exporter_start(struct roll_exporter *exporter, const char *address, int64_t port,
                         struct error *err);
void roll_exporter_free(struct roll_exporter *exporter);
