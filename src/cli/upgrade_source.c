#include "cli/upgrade_source.h"

#include "control/upgrade_listing.h"

static bool take_document(void *context, const struct input_object *object)
{
    enum upgrade_kind kind = upgrade_kind_find(object->api_version, object->kind);

    if (kind != UPGRADE_KIND_COUNT)
        upgrade_read(context, kind, object->doc);
    return kind != UPGRADE_KIND_COUNT;
}

static bool list_live(void *context, struct source *source, struct error *err)
{
    (void)err;
    upgrade_list(context, source->client, NULL, &source->setting.warnings);
    return true;
}

void source_read_upgrade(struct source *source, struct upgrade *upgrade)
{
    source->document = take_document;
    source->list_more = list_live;
    source->context = upgrade;
}
