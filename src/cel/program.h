/* program.h: an expression of any type, compiled for any variables. Selectors are one use, and the
 * conformance tests another. */
#pragma once
#include "cel/checker.h"

struct cel_program {
    struct arena arena;
    const char *text;
    struct expr *root;
    const struct cel_type *type;
    struct cel_needs needs;
};

/* `program` starts zeroed, and must be freed even after a failure. */
bool cel_program_compile(struct cel_program *program, const char *text,
                         const struct cel_environment *environment, struct error *err);
void cel_program_free(struct cel_program *program);

/* `bind` fills in the environment's variables, and returns
 * an error if it cannot. The result lasts as long as the run and the program. */
typedef struct datum cel_binder(struct cel_run *run, struct datum *variables, const void *context);
struct datum cel_program_run(const struct cel_program *program, struct cel_run *run, cel_binder *bind,
                             const void *context);
