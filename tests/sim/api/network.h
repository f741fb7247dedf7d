/* network.h: transports (kube/transport.h) that lead to the fake API server, with delays and faults. A
 * request that has left reaches the server even if it is cancelled, or its process is killed. */
#pragma once
#include "api/faults.h"
#include "kube/transport.h"

struct network;

struct network *network_new(struct store *store, struct faults *faults); /* borrows both */
void network_free(struct network *network);                              /* after its transports */

/* For a client that runs on `loop`. Its writes are made in the name of `actor`, which must outlive the store.
 */
struct transport *network_connect(struct network *network, struct loop *loop, const char *actor);

void network_break_watches(struct network *network);
size_t network_request_count(const struct network *network); /* of those that have reached the server */
