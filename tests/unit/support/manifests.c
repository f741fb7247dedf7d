#include "manifests.h"

#include "codec/format/yaml.h"
#include "codec/objects/decode.h"
#include "unit.h"

static struct doc *parse(struct document *document, const char *text)
{
    struct error err;
    struct doc *doc = yaml_parse(document, text, strlen(text), &err);

    if (!doc)
        fail_msg("%s in: %s", err.text, text);
    return doc;
}

static const void *decode(struct doc *doc)
{
    const char *name = atom_text(doc_get_text(doc, "kind"));

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (strcmp(kind_title(kind), name) == 0)
            return decode_object(kind, doc, &(struct decode_options){0});
    }
    fail_msg("no such kind: %s", name);
    return NULL;
}

const void *try_object_from_yaml(const char *text, struct error *err)
{
    AUTO(document) document = {0};
    const void *object = decode(parse(&document, text));

    *err = document.error;
    return object;
}

const void *object_from_yaml(const char *text)
{
    struct error err;
    const void *object = try_object_from_yaml(text, &err);

    if (!object)
        fail_msg("%s in: %s", err.text, text);
    return object;
}

void cluster_put_yaml(struct cluster *cluster, const char *text)
{
    AUTO(document) document = {0};

    DOC_EACH (item, parse(&document, text)) {
        const void *object = decode(item);
        if (!object)
            fail_msg("%s in: %s", document.error.text, text);
        cluster_put(cluster, object);
    }
}
