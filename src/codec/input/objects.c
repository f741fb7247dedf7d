#include "codec/input/objects.h"

#include "codec/format/format.h"
#include "codec/input/skipped.h"
#include "codec/objects/objects.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <sys/mman.h>

enum { WARNING_LIMIT = 20, SWEEP_EVERY = 256, PROGRESS_EVERY_BYTES = 4 << 20, TYPE_NAME_BYTES = 320 };

void tally_warn(struct tally *tally, const char *format, ...)
{
    AUTO(buffer) text = {0};
    va_list args;

    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    VEC_EACH (warning, tally->input->warnings) {
        if (strcmp(*warning, buffer_text(&text)) == 0)
            return;
    }
    if (tally->input->warnings.count < WARNING_LIMIT)
        VEC_PUSH(tally->input->warnings, buffer_take(&text));
    else
        tally->dropped_warnings++;
}

void tally_add_bytes(struct tally *tally, size_t bytes)
{
    tally->bytes += bytes;
    if (tally->input->progress && tally->bytes - tally->bytes_reported >= PROGRESS_EVERY_BYTES) {
        tally->bytes_reported = tally->bytes;
        tally->input->progress(tally->input->context, tally->bytes, tally->objects);
    }
}

static const char *text_of(const struct doc *map, const char *key)
{
    const char *text = doc_get_text(map, key);

    return text && *text ? text : NULL;
}

static bool names_a_list(const char *kind)
{
    size_t length = kind ? strlen(kind) : 0;

    return length >= strlen("List") && strcmp(kind + length - strlen("List"), "List") == 0;
}

/* What a list says of its items. Either may be empty. */
struct item_type {
    char api_version[TYPE_NAME_BYTES], kind[TYPE_NAME_BYTES];
};

static struct item_type item_type_of(const struct objects *objects, const struct doc *list)
{
    const char *kind = text_of(list, "kind");
    struct item_type type = {0};

    if (names_a_list(kind) && strcmp(kind, "List") != 0) {
        snprintf(type.kind, sizeof type.kind, "%.*s", (int)(strlen(kind) - strlen("List")), kind);
        snprintf(type.api_version, sizeof type.api_version, "%s", atom_text(text_of(list, "apiVersion")));
    } else if (list->type == DOC_LIST && objects->named_kind != KIND_COUNT) {
        const struct kind_info *info = &kinds[objects->named_kind];
        snprintf(type.kind, sizeof type.kind, "%s", info->name);
        snprintf(type.api_version, sizeof type.api_version, "%s%s%s", info->group, *info->group ? "/" : "",
                 info->version);
    }
    return type;
}

/* Turns the document's error into the reader's, naming the object. */
static bool blame(struct objects *objects, const struct doc *doc, const char *kind)
{
    const struct doc *metadata = doc_get(doc, "metadata");
    const char *namespace = text_of(metadata, "namespace"), *name = text_of(metadata, "name");
    uint32_t line = document_error_line(doc->document);

    *objects->err = doc->document->error;
    objects->line = line ? line : doc->line;
    if (!name)
        return kind && error_wrap(objects->err, "%.80s", kind);
    return error_wrap(objects->err, "%.80s %.63s%s%.253s", kind ? kind : "object", atom_text(namespace),
                      namespace ? "/" : "", name);
}

static bool refuse(struct objects *objects, const struct doc *doc, const char *key, const char *cause)
{
    doc_fail(doc, key, "%s", cause);
    return blame(objects, doc, text_of(doc, "kind"));
}

static bool skip_stray(struct objects *objects, const struct doc *doc)
{
    objects->tally->strays++;
    if (!objects->first_stray_line)
        objects->first_stray_line = MAX(doc->line, 1);
    return true;
}

static enum kind kind_named_like(const char *name)
{
    enum kind kind = 0;

    while (kind < KIND_COUNT && strcasecmp(kinds[kind].name, name) != 0)
        kind++;
    return kind;
}

/* Custom resources have a dot in their group, so a known name without one is a slip. */
static void warn_of_slip(struct objects *objects, const struct input_object *object)
{
    enum kind meant = kind_named_like(object->kind);

    if (meant == KIND_COUNT || strchr(object->api_version, '.'))
        return;
    objects->tally->input->skipped++;
    tally_warn(objects->tally, "%s:%u: skipped %.60s %s; did you mean %s%s%s %s?", objects->source,
               object->doc->line, object->api_version, object->kind, kinds[meant].group,
               *kinds[meant].group ? "/" : "", kinds[meant].version, kinds[meant].name);
}

/* What no API server could have as a type is a slip too, such as "Pod " or "v1.", and must not pass for a
 * kind that berth does not know. */
static void check_type_name(const struct doc *doc, const char *key, const char *name, const char *punctuation)
{
    for (const char *at = name; *at; at++) {
        if (!isalnum((unsigned char)*at) && !(strchr(punctuation, *at) && at > name && at[1]))
            doc_fail(doc, key, "\"%.60s\" has a character that does not belong", name);
        if (doc->document->failed)
            return;
    }
}

/* No limit on warnings may hide one of these, so there is one for each kind. */
static void note_skipped(struct tally *tally, const struct input_object *object)
{
    const struct doc *metadata = doc_get(object->doc, "metadata");

    VEC_EACH (kind, tally->skipped) {
        if (strcmp(kind->name, object->kind) == 0) {
            kind->count++;
            return;
        }
    }
    VEC_PUSH(tally->skipped,
             (struct skipped_kind){xstrdup(object->kind), xstrdup(atom_text(text_of(metadata, "name"))), 1});
}

void tally_report_skipped(struct tally *tally)
{
    VEC_EACH (kind, tally->skipped) {
        atom others = kind->count > 1 ? atom_format(" and %zu more", kind->count - 1) : NULL;
        VEC_PUSH(tally->input->warnings, xformat("skipped %.80s %.253s%s: berth does not know this kind, so "
                                                 "any pods that it has yet to make are "
                                                 "not counted",
                                                 kind->name, kind->first, atom_text(others)));
        free(kind->name);
        free(kind->first);
    }
    VEC_FREE(tally->skipped);
}

static void note_kubelet(struct input *input, const struct doc *node)
{
    int release = release_parse(text_of(doc_get(doc_get(node, "status"), "nodeInfo"), "kubeletVersion"));

    input->kubelet_release = MAX(input->kubelet_release, release);
}

static bool deliver(struct objects *objects, const struct input_object *object, bool is_item)
{
    struct tally *tally = objects->tally;
    enum kind kind = kind_find(object->api_version, object->kind);
    bool used = tally->input->object(tally->input->context, object);

    objects->refused = object->doc->document->failed;
    if (!used) {
        check_type_name(object->doc, "kind", object->kind, "-");
        check_type_name(object->doc, "apiVersion", object->api_version, "-./");
    }
    if (object->doc->document->failed)
        return blame(objects, object->doc, object->kind);
    if (kind == KIND_NODE)
        note_kubelet(tally->input, object->doc);
    if (kind != KIND_COUNT) {
        objects->kinds_seen |= KIND_BIT(kind);
        objects->kinds_listed |= is_item ? KIND_BIT(kind) : 0;
    } else if (!used) {
        warn_of_slip(objects, object);
        if (input_is_skipped_workload(object))
            note_skipped(tally, object);
    }
    tally->used_objects += used;
    if (++tally->objects % SWEEP_EVERY == 0)
        value_sweep();
    return true;
}

static bool take(struct objects *objects, struct doc *doc, const struct doc *list);

static bool note_snapshot(struct objects *objects, struct doc *list)
{
    struct snapshot_source source = snapshot_read_source(list);

    if (list->document->failed)
        return blame(objects, list, NULL);
    objects->tally->input->unknown_kinds |= source.unknown_kinds;
    if (source.release)
        objects->tally->input->release = source.release;
    EACH (warning, source.warnings)
        tally_warn(objects->tally, "when the snapshot was taken: %.1000s", atom_text(warning));
    return true;
}

/* Notes the list itself, and takes the items that are still in it. */
static bool take_list(struct objects *objects, struct doc *list)
{
    struct doc *items = list->type == DOC_LIST ? list : doc_get(list, "items");
    struct item_type type = item_type_of(objects, list);
    enum kind kind = kind_find(type.api_version, type.kind);

    if (items && items->type != DOC_LIST && items->type != DOC_NULL)
        return refuse(objects, list, "items", "expected a list");
    if (text_of(list, "apiVersion") && !text_of(list, "kind")) /* kubectl writes it last */
        return refuse(objects, list, "kind", "is required after items; is the file cut short?");
    if (!note_snapshot(objects, list))
        return false;
    objects->tally->lists += list->type == DOC_MAP;
    objects->had_event_list |= strcmp(type.kind, "Event") == 0;
    if (kind != KIND_COUNT) {
        objects->kinds_seen |= KIND_BIT(kind);
        objects->kinds_listed |= KIND_BIT(kind);
        if (text_of(doc_get(list, "metadata"), "continue"))
            tally_warn(objects->tally, "%s: a %sList is one page of several, so objects may be missing",
                       objects->source, type.kind);
    }
    DOC_EACH (item, items) {
        if (!take(objects, item, list))
            return false;
    }
    return true;
}

static bool is_list(const struct doc *doc)
{
    const char *kind = text_of(doc, "kind");

    return doc->type == DOC_LIST || (kind ? names_a_list(kind) : doc_get(doc, "items") != NULL);
}

/* `list` is NULL for the top of a document. */
static bool take(struct objects *objects, struct doc *doc, const struct doc *list)
{
    struct input_object object = {text_of(doc, "apiVersion"), text_of(doc, "kind"), doc, objects->source,
                                  snapshot_is(list)};
    bool promised = list && text_of(list, "kind");
    struct item_type type;

    doc->parent = NULL; /* so that paths in errors start at the object */
    if (doc->type == DOC_NULL)
        return true;
    if (doc->type != DOC_MAP && doc->type != DOC_LIST) {
        if (list && !promised)
            return skip_stray(objects, doc);
        if (strncmp(doc->text, "//", 2) == 0)
            doc_fail(doc, NULL, "JSON has no // comments");
        doc_fail(doc, NULL, "expected a Kubernetes object, found \"%.40s\"", doc->text);
        return blame(objects, doc, NULL);
    }
    if (object.kind ? names_a_list(object.kind) : is_list(doc))
        return take_list(objects, doc);
    if (!object.kind && !promised && !doc_get(doc, "metadata") && !doc_get(doc, "spec"))
        return skip_stray(objects, doc);
    if (list && (!object.kind || !object.api_version)) {
        type = item_type_of(objects, list);
        object.kind = object.kind ? object.kind : *type.kind ? type.kind : NULL;
        if (!object.api_version && *type.api_version)
            object.api_version = type.api_version;
    }
    if (!object.kind)
        return refuse(objects, doc, "kind",
                      doc_first(doc_get(doc, "kind")) ? "expected a string" : "is required");
    if (!object.api_version && kind_named_like(object.kind) != KIND_COUNT)
        return refuse(objects, doc, "apiVersion", "is required");
    return object.api_version ? deliver(objects, &object, list != NULL) : skip_stray(objects, doc);
}

struct waiting_header {
    size_t line, length;
};

static bool fail_waiting(struct objects *objects)
{
    return error_set(objects->err, "cannot set items aside until their list's kind is read: %s",
                     strerror(errno));
}

/* Items wait in a temporary file, since a pipe cannot be read twice. A container may have nowhere to put one.
 */
static bool set_aside(struct objects *objects, const struct doc *item)
{
    AUTO(buffer) text = {0};

    if (!objects->waiting)
        objects->waiting = tmpfile();
    if (!objects->waiting)
        objects->waiting = fdopen(memfd_create("items", MFD_CLOEXEC), "w+");
    json_doc(&(struct json){.out = &text}, NULL, item);
    const struct waiting_header header = {item->line, text.length};
    return (objects->waiting && fwrite(&header, sizeof header, 1, objects->waiting) == 1 &&
            fwrite(text.data, text.length, 1, objects->waiting) == 1) ||
           fail_waiting(objects);
}

static bool take_waiting(struct objects *objects, const struct doc *list)
{
    AUTO(document) document = {0};
    AUTO(buffer) text = {0};
    struct waiting_header header;

    if (fseek(objects->waiting, 0, SEEK_SET) != 0)
        return fail_waiting(objects);
    while (fread(&header, sizeof header, 1, objects->waiting) == 1) {
        if (fread(buffer_reserve(&text, header.length), header.length, 1, objects->waiting) != 1)
            return fail_waiting(objects);
        document_reset(&document);
        struct doc *item = json_parse(&document, text.data, header.length, objects->err);
        if (!item) {
            objects->line = (uint32_t)header.line;
            return false;
        }
        item->line = (uint32_t)header.line;
        if (!take(objects, item, list))
            return false;
    }
    return !ferror(objects->waiting) || fail_waiting(objects);
}

bool objects_item(void *context, struct doc *list, struct doc *item)
{
    struct objects *objects = context;
    const char *list_kind = text_of(list, "kind");

    if (list_kind && !names_a_list(list_kind))
        return true;
    if (!snapshot_check_version(list))
        return blame(objects, list, NULL);
    bool list_is_known = list->type == DOC_LIST || (list_kind && text_of(list, "apiVersion"));
    if (objects->waiting || (!list_is_known && !(text_of(item, "kind") && text_of(item, "apiVersion"))))
        return set_aside(objects, item);
    return take(objects, item, list);
}

bool objects_end(void *context, struct doc *top)
{
    struct objects *objects = context;
    bool ok = (!objects->waiting || !is_list(top) || take_waiting(objects, top)) && take(objects, top, NULL);

    objects_free(objects);
    return ok;
}

void objects_free(struct objects *objects)
{
    if (objects->waiting)
        fclose(objects->waiting);
    objects->waiting = NULL;
}
