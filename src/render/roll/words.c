#include "render/roll/words.h"

#include "render/output.h"
#include "render/stoppages.h"

const char *roll_headline(const struct roll *roll, const struct roll_options *options)
{
    size_t wanted = list_count(options->outdated), planned = 0;
    AUTO(buffer) text = {0};

    VEC_EACH (wave, roll->waves)
        planned += list_count(wave->nodes);
    if (wanted == 0)
        return "Every node has been updated already.";
    if (roll->blockers.count > 0)
        buffer_format(&text, "The roll is blocked. %zu of ", planned);
    buffer_format(&text, "%zu node%s can be rolled", wanted, plural(wanted));
    if (planned > 0)
        buffer_format(&text, " in %zu wave%s, with at most %zu unavailable", roll->waves.count,
                      plural(roll->waves.count), options->max_unavailable);
    if (roll->unknown.count > 0)
        buffer_format(&text, ", though that is not known to be safe for want of %s",
                      values_text(&roll->unknown));
    buffer_add_char(&text, '.');
    summarise_stoppages(&text, &roll->stoppages);
    return atom_from(text.data);
}

static LIST(pod) waiting_in(const struct roll_wave *wave)
{
    return wave->waiting;
}

static LIST(pod) left_in(const struct roll_wave *wave)
{
    return wave->left;
}

const struct pod_list pod_lists[] = {{"Pending until their node is back", "pending", "from", waiting_in},
                                     {"Left running while their node is updated", "left", "node", left_in}};
