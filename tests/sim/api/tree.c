#include "api/tree.h"

#include "base/clock.h"

VALUE_TYPE(tree, items);

static const struct tree *scalar(enum doc_type type, const char *text)
{
    return tree_intern(&(struct tree){.type = type, .text = atom_from(text)});
}

const struct tree *tree_string(const char *text)
{
    return scalar(DOC_STRING, text);
}

const struct tree *tree_number(int64_t number)
{
    return scalar(DOC_NUMBER, number_text(number).text);
}

const struct tree *tree_list(LIST(tree) items)
{
    return tree_intern(&(struct tree){.type = DOC_LIST, .items = items});
}

static const struct tree *from_doc(const struct doc *doc)
{
    if (doc->type == DOC_MAP) {
        const struct tree *map = scalar(DOC_MAP, NULL);
        DOC_EACH (member, doc)
            map = tree_put(map, member->key, from_doc(member));
        return map;
    }
    if (doc->type == DOC_LIST) {
        struct pointers items = {0};
        DOC_EACH (item, doc)
            pointers_add(&items, from_doc(item));
        return tree_list(pointers_to_list(&items));
    }
    if (doc->type == DOC_BOOL)
        return scalar(DOC_BOOL, doc->truth ? "true" : "false");
    return scalar(doc->type, doc->type == DOC_NULL ? NULL : doc->text);
}

const struct tree *tree_parse(const char *json)
{
    AUTO(document) document = {0};
    struct error ignored;
    const struct doc *doc = json && *json ? json_parse(&document, json, strlen(json), &ignored) : NULL;

    return doc ? from_doc(doc) : NULL;
}

const struct tree *tree_yaml(const char *format, ...)
{
    AUTO(document) document = {0};
    AUTO(buffer) text = {0};
    struct error err;
    va_list args;

    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);

    const struct doc *doc = yaml_parse(&document, text.data, text.length, &err);
    if (!doc)
        assertion_failed(atom_format("%s in: %s", err.text, text.data), __FILE__, __LINE__);
    return from_doc(doc);
}

void tree_write(struct json *json, const char *key, const struct tree *tree)
{
    if (!tree || tree->type == DOC_NULL) {
        json_raw(json, key, "null");
    } else if (tree->type == DOC_STRING) {
        json_string(json, key, atom_text(tree->text));
    } else if (tree->type == DOC_LIST) {
        json_begin_array(json, key);
        EACH (item, tree->items)
            tree_write(json, NULL, item);
        json_end_array(json);
    } else if (tree->type == DOC_MAP) {
        json_begin_object(json, key);
        for (size_t i = 0; i < list_count(tree->keys); i++)
            tree_write(json, tree->keys[i], tree->items[i]);
        json_end_object(json);
    } else {
        json_raw(json, key, tree->text);
    }
}

atom tree_json(const struct tree *tree)
{
    AUTO(buffer) text = {0};

    tree_write(&(struct json){.out = &text}, NULL, tree);
    return atom_from_bytes(text.data, text.length);
}

static const struct tree *member(const struct tree *map, const char *key, size_t length)
{
    for (size_t i = 0, count = map ? list_count(map->keys) : 0; i < count; i++) {
        atom name = map->keys[i];
        if (name[0] == key[0] && strncmp(name, key, length) == 0 && !name[length])
            return map->items[i];
    }
    return NULL;
}

const struct tree *tree_get(const struct tree *map, const char *key)
{
    return member(map, key, strlen(key));
}

static size_t first_key_length(const char *path)
{
    size_t length = 0;

    while (path[length] && path[length] != '.')
        length++;
    return length;
}

static bool has_dotted_keys(const char *path)
{
    return (path[0] == 'l' && strncmp(path, "labels.", strlen("labels.")) == 0) ||
           (path[0] == 'a' && strncmp(path, "annotations.", strlen("annotations.")) == 0);
}

const struct tree *tree_at(const struct tree *tree, const char *path)
{
    size_t length = first_key_length(path);
    const struct tree *child = member(tree, path, length);

    if (!child || !path[length])
        return child;
    return (has_dotted_keys(path) ? tree_get : tree_at)(child, path + length + 1);
}

atom tree_text(const struct tree *tree, const char *path)
{
    const struct tree *found = tree_at(tree, path);

    return found ? found->text : NULL;
}

int64_t tree_integer(const struct tree *tree, const char *path)
{
    return strtoll(atom_text(tree_text(tree, path)), NULL, 10);
}

bool tree_is(const struct tree *tree, const char *path, const char *text)
{
    return strcmp(atom_text(tree_text(tree, path)), atom_text(text)) == 0;
}

LIST(tree) tree_items(const struct tree *tree, const char *path)
{
    const struct tree *found = tree_at(tree, path);

    return found ? found->items : NULL;
}

const struct tree *tree_find(const struct tree *tree, const char *path, const char *key, const char *text)
{
    EACH (item, tree_items(tree, path)) {
        if (tree_is(item, key, text))
            return item;
    }
    return NULL;
}

const struct tree *tree_put(const struct tree *map, const char *key, const struct tree *value)
{
    size_t count = map ? list_count(map->keys) : 0;
    struct pointers keys = {0}, items = {0};

    for (size_t i = 0; i <= count; i++) {
        int order = i < count ? strcmp(map->keys[i], key) : 1;
        if (order >= 0 && value) {
            pointers_add(&keys, atom_from(key));
            pointers_add(&items, value);
            value = NULL;
        }
        if (i < count && order != 0) {
            pointers_add(&keys, map->keys[i]);
            pointers_add(&items, map->items[i]);
        }
    }
    return tree_intern(
        &(struct tree){.type = DOC_MAP, .keys = pointers_to_list(&keys), .items = pointers_to_list(&items)});
}

const struct tree *tree_set(const struct tree *tree, const char *path, const struct tree *value)
{
    size_t length = first_key_length(path);

    if (tree_at(tree, path) == value)
        return tree;
    if (path[length])
        value = (has_dotted_keys(path) ? tree_put : tree_set)(member(tree, path, length), path + length + 1,
                                                              value);
    return tree_put(tree, atom_from_bytes(path, length), value);
}

static const struct tree *merge_conditions(const struct tree *owner, const struct tree *patch)
{
    struct pointers merged = {0};

    EACH (old, tree_items(owner, "conditions")) {
        const struct tree *change = tree_find(patch, "conditions", "type", tree_text(old, "type"));
        pointers_add(&merged, tree_merge(old, change, true));
    }
    EACH (added, tree_items(patch, "conditions")) {
        if (!tree_find(owner, "conditions", "type", tree_text(added, "type")))
            pointers_add(&merged, tree_merge(NULL, added, true));
    }
    return tree_list(pointers_to_list(&merged));
}

const struct tree *tree_merge(const struct tree *tree, const struct tree *patch, bool strategic)
{
    if (!patch)
        return tree;
    if (patch->type != DOC_MAP)
        return patch->type == DOC_NULL ? NULL : patch;
    if (!tree || tree->type != DOC_MAP)
        tree = scalar(DOC_MAP, NULL);
    for (size_t i = 0; i < list_count(patch->keys); i++) {
        atom key = patch->keys[i];
        bool by_type = strategic && key == ATOM("conditions") && patch->items[i]->type == DOC_LIST;
        tree = tree_put(tree, key,
                        by_type ? merge_conditions(tree, patch)
                                : tree_merge(tree_get(tree, key), patch->items[i], strategic));
    }
    return tree;
}

const struct tree *tree_difference(const struct tree *before, const struct tree *after)
{
    const struct tree *patch = NULL;

    if (before == after)
        return NULL;
    if (!before || !after || before->type != DOC_MAP || after->type != DOC_MAP)
        return after ? after : scalar(DOC_NULL, NULL);
    EACH (key, before->keys)
        patch = tree_put(patch, key, tree_difference(tree_get(before, key), tree_get(after, key)));
    EACH (key, after->keys) {
        if (!tree_get(before, key))
            patch = tree_put(patch, key, tree_get(after, key));
    }
    return patch;
}

bool tree_includes(const struct tree *tree, const struct tree *part)
{
    if (!part || part->type == DOC_NULL)
        return !part || !tree;
    if (!tree || tree->type != part->type || tree->text != part->text ||
        (part->type == DOC_LIST && list_count(tree->items) != list_count(part->items)))
        return false;
    for (size_t i = 0; i < list_count(part->items); i++) {
        if (!tree_includes(part->keys ? tree_get(tree, part->keys[i]) : tree->items[i], part->items[i]))
            return false;
    }
    return true;
}
