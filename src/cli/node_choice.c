#include "cli/node_choice.h"

#include "model/selector_text.h"
#include "plan/lookup.h"

bool check_node_choice(const struct arguments *arguments, const char *selector, struct error *err)
{
    if (!selector)
        return arguments->positional.count > 0 || error_set(err, "name some nodes, or select them with -l");
    if (arguments->positional.count > 0)
        return error_set(err, "give the nodes' names or -l, not both");

    const struct selector *parsed = selector_parse(selector, err);
    if (!parsed)
        return error_wrap(err, "--selector");

    /* An unset shell variable must not select the whole cluster. */
    return parsed->requirements ||
           error_set(err, "--selector is empty; -l kubernetes.io/hostname selects every node");
}

bool choose_nodes(const struct cluster *cluster, const struct arguments *arguments, const char *selector,
                  struct retained *names, struct error *err)
{
    return lookup_node_names(cluster, arguments->positional.items, arguments->positional.count, selector,
                             names, err);
}
