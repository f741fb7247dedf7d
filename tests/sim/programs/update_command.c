#include "programs/update_command.h"

#include "apps.h"

enum { SHELL_MS = 200 };

struct shell {
    struct timer *exit;
    bool succeeds;
    void (*done)(void *context, const struct process_result *result);
    void *context;
};

void update_command_cancel(struct process *process)
{
    timer_free(((struct shell *)process)->exit);
    free(process);
}

static void on_exit_of_shell(void *context)
{
    struct shell shell = *(struct shell *)context;

    update_command_cancel(context);
    shell.done(shell.context, &(struct process_result){.succeeded = shell.succeeds,
                                                       .failure = "exited with status 1",
                                                       .output = ""});
}

/* The counts are in a ConfigMap, so that they outlive the roll and show in the trace. */
int update_count(const struct world *world, const char *node)
{
    return (int)tree_integer(tree_get(find(world, "ConfigMap", "updates"), "data"), node);
}

static void count_update(struct world *world, const char *node)
{
    const struct tree *count = tree_yaml("{kind: ConfigMap, metadata: {name: updates}, data: {%s: '%d'}}",
                                         node, update_count(world, node) + 1);

    store_put(world->store, "command", tree_merge(find(world, "ConfigMap", "updates"), count, false));
}

struct process *update_command_start(struct world *world, struct loop *loop,
                                     const struct process_options *options)
{
    const char *node = options->environment[0] + strlen("BERTH_NODE=");
    atom_list words = words_of(options->arguments[2]);
    bool reboots = words[0] == ATOM("reboot"), sleeps = words[0] == ATOM("sleep");
    struct shell *shell = NEW(shell);
    int64_t busy_ms = 0;

    *shell = (struct shell){timer_new(loop, on_exit_of_shell, shell),
                            sleeps || (reboots && !kubelets_is_down(world->kubelets, node)), options->done,
                            options->context};
    ASSERT(!shell->succeeds || duration_parse(words[1], &busy_ms));
    count_update(world, node);
    invariants_note_update(world->invariants, node, busy_ms);
    if (reboots && shell->succeeds)
        kubelets_reboot(world->kubelets, node, busy_ms);
    timer_start(shell->exit, sleeps ? busy_ms : SHELL_MS);
    return (struct process *)shell;
}
