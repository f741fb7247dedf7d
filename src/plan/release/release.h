/* release.h: the gate. It blames a release for what it makes worse, and for nothing else: the cluster is
 * simulated with it, and without it wherever the two have to be told apart. docs/gate.md has the rules. */
#pragma once
#include "plan/release/contents.h"
#include "plan/release/ruling.h"

/* Simulates `setting`, which has the release laid over it. Call it once. It sweeps values, and fails
 * only past a limit. Free `simulation` and `ruling` even then. */
bool release_judge(struct release *release, struct setting *setting, struct simulation *simulation,
                   struct ruling *ruling, struct error *err);
