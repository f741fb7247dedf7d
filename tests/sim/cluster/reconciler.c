#include "cluster/reconciler.h"

enum { LONGEST_REACTION_MS = 400 };

struct reconciler {
    struct store *store;
    struct pointers kinds; /* the store retains them */
    reconcile_function *reconcile;
    void *context;
    struct timer *reaction, *due;
};

void reconciler_wake(struct reconciler *reconciler)
{
    struct loop *loop = store_loop(reconciler->store);

    if (!timer_is_started(reconciler->reaction))
        timer_start(reconciler->reaction, loop_jitter(loop, 1, loop_jitter(loop, 1, LONGEST_REACTION_MS)));
}

static void on_change(void *context, const struct change *change)
{
    struct reconciler *reconciler = context;

    if (pointers_has(&reconciler->kinds, change->kind))
        reconciler_wake(reconciler);
}

static void run(void *context)
{
    struct reconciler *reconciler = context;
    int64_t due_ms = reconciler->reconcile(reconciler->store, reconciler->context);

    timer_start(reconciler->due, due_ms - loop_now_ms(store_loop(reconciler->store)));
}

struct reconciler *reconciler_new(struct store *store, const char *const *watched,
                                  reconcile_function *reconcile, void *context)
{
    struct reconciler *reconciler = NEW(reconciler);

    *reconciler = (struct reconciler){.store = store,
                                      .reconcile = reconcile,
                                      .context = context,
                                      .reaction = timer_new(store_loop(store), run, reconciler),
                                      .due = timer_new(store_loop(store), run, reconciler)};
    for (; *watched; watched++)
        pointers_add(&reconciler->kinds, atom_from(*watched));
    store_observe(store, on_change, reconciler);
    return reconciler;
}

void reconciler_free(struct reconciler *reconciler)
{
    timer_free(reconciler->reaction);
    timer_free(reconciler->due);
    pointers_free(&reconciler->kinds);
    free(reconciler);
}
