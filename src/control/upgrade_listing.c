#include "control/upgrade_listing.h"

#include "kube/watch/watch.h"

struct lister {
    struct upgrade *upgrade;
    struct snapshot *snapshot;
    struct warnings *warnings;
    enum upgrade_kind kind;
};

static void on_item(void *context, struct doc *doc)
{
    const struct lister *lister = context;
    const struct kind_info *kind = &upgrade_kinds[lister->kind];

    if (!upgrade_read(lister->upgrade, lister->kind, doc)) {
        lister->upgrade->refused[lister->kind] = true;
        warnings_add(lister->warnings, "skipped a %s that could not be understood: %s", kind->name,
                     doc->document->error.text);
    } else if (lister->snapshot) {
        snapshot_add(lister->snapshot, atom_format("%s/%s", kind->group, kind->version), kind->name, doc);
    }
}

void upgrade_list(struct upgrade *upgrade, struct client *client, struct snapshot *snapshot,
                  struct warnings *warnings)
{
    for (enum upgrade_kind kind = 0; kind < UPGRADE_KIND_COUNT; kind++) {
        const struct kind_info *info = &upgrade_kinds[kind];
        struct collection collection = {.resource = {info->group, info->version, info->plural, false},
                                        .versions = info->version};
        struct error err;
        enum listing_result result =
            list_all(client, &collection, on_item, &(struct lister){upgrade, snapshot, warnings, kind}, &err);

        upgrade->listed[kind] = result == LISTING_OK || result == LISTING_NOT_FOUND;
        upgrade->refused[kind] |= !upgrade->listed[kind];
        if (!upgrade->listed[kind])
            warnings_add(warnings, "%s", err.text);
    }
}
