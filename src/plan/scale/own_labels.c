#include "plan/scale/own_labels.h"

#include <ctype.h>
#include <strings.h>

#define BLANK ATOM("<node name>") /* no valid label has it */

/* As a whole word, or several. */
static bool mentions(const char *value, const char *name, size_t length)
{
    for (const char *at = value; length > 0 && *at; at++) {
        if ((at == value || !isalnum((unsigned char)at[-1])) && strncasecmp(at, name, length) == 0 &&
            !isalnum((unsigned char)at[length]))
            return true;
    }
    return false;
}

/* By its name or host name, with or without a domain, or by the last part of its provider ID. */
static bool names_node(const char *value, const struct node *node)
{
    const char *instance = strrchr(atom_text(node->provider_id), '/');
    const char *const names[] = {node->meta->name, atom_text(labels_get(node->meta->labels, LABEL_HOSTNAME)),
                                 instance ? instance + 1 : ""};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        bool is_word = names[i][strspn(names[i], "0123456789.")]; /* a number alone may be anything */
        if (is_word ? mentions(value, names[i], strcspn(names[i], "."))
                    : i < 2 && strcmp(value, names[i]) == 0)
            return true;
    }
    return false;
}

static bool is_shared(const struct cluster *cluster, const struct node *node, const struct label *label)
{
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        const struct meta *other = meta_of(entry->value);
        if (other->name != node->meta->name && labels_find(other->labels, label->key) == label)
            return true;
    }
    return false;
}

static bool is_standard(atom key)
{
    return key == LABEL_HOSTNAME || key == LABEL_ZONE || key == LABEL_BETA_ZONE || key == LABEL_REGION ||
           key == LABEL_BETA_REGION;
}

bool label_names_node(const struct label *label, const struct node *node)
{
    return label->value && !is_standard(label->key) && names_node(label->value, node);
}

LIST(label) own_labels_blank(const struct cluster *cluster, const struct node *node, LIST(label) declared)
{
    LIST(label) labels = node->meta->labels;

    EACH (label, node->meta->labels) {
        if (label_names_node(label, node) && !list_has(declared, label) && !is_shared(cluster, node, label))
            labels = labels_with(labels, label->key, BLANK);
    }
    return labels;
}

LIST(label) own_labels_fill(LIST(label) labels, atom node_name)
{
    LIST(label) filled = labels_with(labels, LABEL_HOSTNAME, node_name);

    EACH (label, labels) {
        if (label->value == BLANK)
            filled = labels_with(filled, label->key, node_name);
    }
    return filled;
}
