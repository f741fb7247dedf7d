#include "render/checkup.h"

#include "render/messages.h"

#include <stdio.h>

static bool share_a_rule(const struct right *a, const struct right *b)
{
    return a->group == b->group && a->resource == b->resource && a->namespace == b->namespace &&
           a->name == b->name;
}

static bool begins_rule(LIST(right) rights, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (share_a_rule(rights[i], rights[index]))
            return false;
    }
    return true;
}

static void write_texts(struct json *json, const char *key, atom_list texts)
{
    json_begin_array(json, key);
    EACH (text, texts)
        json_string(json, NULL, text);
    json_end_array(json);
}

static void write_one(struct json *json, const char *key, atom text)
{
    json_begin_array(json, key);
    json_string(json, NULL, atom_text(text));
    json_end_array(json);
}

static void write_rule(struct json *json, LIST(right) rights, const struct right *first)
{
    json_begin_object(json, NULL);
    write_one(json, "apiGroups", first->group);
    write_one(json, "resources", first->resource);
    if (first->name)
        write_one(json, "resourceNames", first->name);
    json_begin_array(json, "verbs");
    EACH (right, rights) {
        if (share_a_rule(right, first))
            json_string(json, NULL, right->verb);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_rules(struct json *json, const char *key, LIST(right) rights, bool namespaced)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < list_count(rights); i++) {
        if ((rights[i]->namespace != NULL) == namespaced && begins_rule(rights, i))
            write_rule(json, rights, rights[i]);
    }
    json_end_array(json);
}

static void print_json(const struct checkup *checkup, atom_list warnings)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    json_bool(&json, "ok", checkup_passed(checkup));
    json_string(&json, "kubernetesVersion", checkup->release ? atom_format("1.%d", checkup->release) : NULL);
    json_begin_array(&json, "missing");
    EACH (right, checkup->missing) {
        json_begin_object(&json, NULL);
        json_string(&json, "verb", right->verb);
        json_string(&json, "apiGroup", atom_text(right->group));
        json_string(&json, "resource", right->resource);
        json_string(&json, "namespace", right->namespace);
        json_string(&json, "name", right->name);
        json_string(&json, "lost", right->loss);
        json_end_object(&json);
    }
    json_end_array(&json);
    write_rules(&json, "clusterRules", checkup->missing, false);
    write_rules(&json, "leaseRules", checkup->missing, true);
    write_texts(&json, "problems", checkup->problems);
    write_texts(&json, "notes", checkup->notes);
    write_texts(&json, "warnings", warnings);
    json_end_object(&json);
    puts(text.data);
}

/* JSON is YAML, and keeps any name a string. */
static atom quoted(atom text)
{
    AUTO(buffer) out = {0};

    json_string(&(struct json){.out = &out}, NULL, text);
    return atom_from(out.data);
}

static void print_role(LIST(right) rights, bool namespaced)
{
    bool has_begun = false;

    for (size_t i = 0; rights && i < list_count(rights); i++) {
        AUTO(buffer) rule = {0};

        if ((rights[i]->namespace != NULL) != namespaced || !begins_rule(rights, i))
            continue;
        if (!has_begun)
            printf("---\napiVersion: rbac.authorization.k8s.io/v1\nkind: %s\nmetadata:\n  name: "
                   "berth-missing\n%srules:\n",
                   namespaced ? "Role" : "ClusterRole",
                   namespaced ? atom_format("  namespace: %s\n", quoted(rights[i]->namespace)) : "");
        has_begun = true;
        write_rule(&(struct json){.out = &rule}, rights, rights[i]);
        printf("  # Without this: %s.\n  - %s\n", rights[i]->loss, rule.data);
    }
}

void output_checkup(const struct checkup *checkup, enum output_format format, atom_list warnings)
{
    EACH (warning, warnings)
        print_warning("%s", warning);
    if (format == OUTPUT_JSON) {
        print_json(checkup, warnings);
        return;
    }
    printf("# The configuration is valid.\n");
    if (checkup->release)
        printf("# The server is Kubernetes 1.%d.\n", checkup->release);
    EACH (note, checkup->notes)
        printf("# Note: %s.\n", note);
    EACH (problem, checkup->problems)
        printf("# Problem: %s.\n", problem);
    puts(checkup->missing
             ? "# Rights are missing. Add these rules to the scheduler's roles, or bind these roles to it:"
             : "# No right is missing.");
    print_role(checkup->missing, false);
    print_role(checkup->missing, true);
}
