/* questions.h: one dry run, and what its reply means. Each call sweeps values. */
#pragma once
#include "base/kept_map.h"
#include "kube/client.h"

enum server_verdict {
    SERVER_NOT_ASKED,
    SERVER_CREATES,
    SERVER_UPDATES,
    SERVER_REFUSES,
    SERVER_LACKS,  /* the kind or the namespace */
    SERVER_SILENT, /* no rights, or no answer */
};

struct server_answer {
    enum server_verdict verdict;
    atom why;           /* unless it is taken */
    const void *stored; /* what the server would store, if berth reads the kind */
};

struct question {
    const char *api_version, *kind, *namespace;
    const char *name; /* NULL if the server is to make one up */
    const char *body;
};

/* `resources` remembers what discovery has said. */
struct server_answer ask_server(struct client *client, struct kept_map *resources,
                                const struct question *question);
