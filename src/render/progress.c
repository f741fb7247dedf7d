#include "render/progress.h"

#include "base/clock.h"
#include "render/drain/drain.h"
#include "render/messages.h"
#include "render/rebalance/rebalance.h"
#include "render/roll/roll.h"
#include "render/terminal.h"

#include <stdio.h>

static const char *suffix_of(const struct progress_printer *printer)
{
    static const char *const suffixes[] = {"", " (dry run)", " (server dry run)"};

    return suffixes[printer->dry_run];
}

static atom names_text(atom_list names)
{
    AUTO(buffer) text = {0};

    for (size_t i = 0; i < list_count(names); i++)
        list_name(&text, names[i], i, list_count(names));
    return atom_from(text.data);
}

static atom move_line(const struct rebalance_move *move)
{
    return atom_format("pod/%s moving from %s to %s (%s)", move->pod->meta->name, move->pod->node_name,
                       move->replacement->node_name, goal_reason(move->goal));
}

/* Its line on standard output, or NULL. */
static atom line_of(const struct progress_printer *printer, const struct news *news)
{
    const char *already = news->unchanged ? "already " : "";

    switch (news->kind) {
    case NEWS_CORDONED:
        return atom_format("node/%s %scordoned%s", news->name, already, suffix_of(printer));
    case NEWS_UNCORDONED:
        return atom_format("node/%s %suncordoned%s", news->name, already, suffix_of(printer));
    case NEWS_DRAINED:
        return atom_format("node/%s drained%s", news->name, suffix_of(printer));
    case NEWS_UPDATING:
        return atom_format("node/%s updating", news->name);
    case NEWS_REBOOTED:
        return atom_format("node/%s has rebooted, so the command is not run again", news->name);
    case NEWS_UPDATED:
        return atom_format("node/%s updated%s", news->name,
                           news->unchanged ? ", and left cordoned as it was found" : "");
    case NEWS_DEGRADED:
        return atom_format("node/%s degraded", news->name);
    case NEWS_RELEASED:
        return atom_format("node/%s released%s", news->name, news->unchanged ? "" : " and uncordoned");
    case NEWS_EVICTING:
        if (printer->deletes && !printer->dry_run)
            return NULL;
        return atom_format("%s pod %s%s", printer->deletes ? "deleting" : "evicting",
                           object_name(news->object), suffix_of(printer));
    case NEWS_POD_GONE:
        return atom_format("pod/%s %s", meta_of(news->object)->name,
                           printer->deletes ? "deleted" : "evicted");
    case NEWS_SURGED:
        return atom_format("deployment.apps/%s surged to %s replicas", meta_of(news->object)->name,
                           number_text(news->number).text);
    case NEWS_RESTORED:
        return atom_format("deployment.apps/%s restored", meta_of(news->object)->name);
    case NEWS_MOVING:
        return move_line(news->object);
    case NEWS_ROLL_STARTED:
    case NEWS_ROLL_RESUMED:
        return atom_format("roll %s %s: %zu of %zu node%s to update", news->name,
                           news->kind == NEWS_ROLL_STARTED ? "started" : "resumed", (size_t)news->number,
                           (size_t)news->total, plural((size_t)news->total));
    case NEWS_WAVE_BEGUN:
        return atom_format("wave started: %s", names_text(news->object));
    case NEWS_HEALTHY:
        return ATOM("the health command passed");
    case NEWS_ROLL_FINISHED:
        return atom_format("roll %s finished", news->name);
    default:
        return NULL;
    }
}

static void print_aside_of(const struct progress_printer *printer, const struct news *news)
{
    if (news->kind == NEWS_WARNING) {
        print_aside("Warning: %s", news->text);
    } else if (news->kind == NEWS_PROBLEM) {
        print_failure("%s", news->text);
    } else if (news->kind == NEWS_WAITING) {
        print_aside("%swaiting (%s) for %s", atom_text(printer->stamp),
                    duration_text(news->number / SECOND_MS * SECOND_MS).text, news->text);
    } else if (news->kind == NEWS_EVICTION_REFUSED) {
        print_aside("error when %s pods/\"%s\" -n \"%s\" (will retry after %s): %s",
                    printer->deletes ? "deleting" : "evicting", meta_of(news->object)->name,
                    meta_of(news->object)->namespace, duration_text(news->number).text, news->text);
    } else if (news->kind == NEWS_DRAIN_PLANNED) {
        warnings_add_keys(&printer->setting->warnings, &((const struct drain *)news->object)->warnings);
        print_drain_check(printer->setting, news->object, printer->nodes);
    } else if (news->kind == NEWS_REBALANCED) {
        print_rebalance_end(news->object, (size_t)news->number);
    } else if (news->kind == NEWS_ROLL_PLANNED) {
        add_roll_warnings(&printer->setting->warnings, news->object);
        print_roll_check(printer->setting, news->object);
    }
}

static void hear(void *context, const struct news *news)
{
    const struct progress_printer *printer = context;
    atom line = line_of(printer, news);

    if (!line) {
        print_aside_of(printer, news);
        return;
    }
    print_line(STYLE_PLAIN, "%s%s", atom_text(printer->stamp), line);
    fflush(stdout);
}

struct observer progress_observer(struct progress_printer *printer)
{
    return (struct observer){hear, printer};
}
