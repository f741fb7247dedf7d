#include "render/page/page.h"

#include "codec/base64.h"
#include "codec/format/format.h"
#include "plan/simulate/simulate.h"

#include <openssl/sha.h>
#include <stdio.h>

/* The build makes these from the files in page/. */
static const char page_html[] = {
#include "page/report.html.inc"
};
static const char page_style[] = {
#include "page/report.css.inc"
};
static const char page_script[] = {
#include "page/report.js.inc"
};

static const char *const tone_names[] = {"note", "good", "warning", "bad"};

/* Continues a series of values that has no brackets yet. */
static struct json next_item(struct buffer *items)
{
    return (struct json){.out = items, .after_value = items->length > 0};
}

static void write_texts(struct json *json, const char *key, const char *const *texts, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_string(json, NULL, atom_text(texts[i]));
    json_end_array(json);
}

void html_report_free(struct html_report *report)
{
    MAP_EACH (entry, report->label_numbers)
        value_release(entry->first);
    map_free(&report->label_numbers);
    buffer_free(&report->nodes);
    buffer_free(&report->marks);
    buffer_free(&report->tables);
}

/* Its position among the entries of `label_numbers`. */
static int64_t label_number(struct html_report *report, const struct label *label)
{
    intptr_t number = map_count_of(&report->label_numbers, label, NULL);

    if (number == 0) {
        number = (intptr_t)report->label_numbers.count + 1;
        map_add(&report->label_numbers, value_retain(label), NULL, number);
    }
    return number - 1;
}

static struct utilisation fill_of(const struct node *node, const struct host *host, atom resource)
{
    return (struct utilisation){resource, host ? host_requested(host, resource) : 0,
                                resources_get(node->allocatable, resource)};
}

/* `cluster` is NULL for a node that it does not hold. */
static void write_fills(struct json *json, const struct node *node, const struct cluster *cluster)
{
    const struct host *host = cluster ? cluster_host(cluster, node->meta->name) : NULL;
    AUTO(utilisations) fills = {0};

    VEC_PUSH(fills, fill_of(node, host, RESOURCE_CPU));
    VEC_PUSH(fills, fill_of(node, host, RESOURCE_MEMORY));
    VEC_PUSH(fills, fill_of(node, host, RESOURCE_PODS));
    EACH (resource, node->allocatable) {
        if (resource->amount > 0 && resource_is_extended(resource->name))
            VEC_PUSH(fills, fill_of(node, host, resource->name));
    }
    if (host)
        host_add_device_utilisation(cluster, host, &fills);
    json_begin_array(json, "fills");
    VEC_EACH (fill, fills) {
        json_begin_array(json, NULL);
        json_string(json, NULL, fill->resource);
        json_integer(json, NULL, fill->requested);
        json_integer(json, NULL, fill->allocatable);
        json_end_array(json);
    }
    json_end_array(json);
}

static void add_node(struct html_report *report, const struct node *node, const struct cluster *cluster)
{
    struct json json = next_item(&report->nodes);

    json_begin_object(&json, NULL);
    json_string(&json, "name", node->meta->name);
    json_string(&json, "zone", atom_text(node_zone(node)));
    json_bool(&json, "cordoned", node->cordoned);
    json_bool(&json, "ready", node->ready);
    write_fills(&json, node, cluster);
    json_begin_array(&json, "labels");
    EACH (label, node->meta->labels)
        json_integer(&json, NULL, label_number(report, label));
    json_end_array(&json);
    json_begin_array(&json, "taints");
    EACH (taint, node->taints) {
        AUTO(buffer) text = {0};
        taint_describe(taint, &text);
        json_string(&json, NULL, buffer_text(&text));
    }
    json_end_array(&json);
    json_end_object(&json);
}

void html_add_cluster(struct html_report *report, const struct cluster *cluster)
{
    AUTO(pointers) nodes = {0};

    cluster_list(cluster, KIND_NODE, &nodes);
    VEC_EACH (node, nodes)
        add_node(report, *node, cluster);
}

void html_add_absent_node(struct html_report *report, const struct node *node)
{
    add_node(report, node, NULL);
}

void html_mark_node(struct html_report *report, const char *node_name, enum tone tone, const char *text)
{
    struct json json = next_item(&report->marks);

    write_texts(&json, NULL, CELLS(node_name, tone_names[tone], text));
}

/* The last table is left open, for its rows. */
static const char *table_end(const struct html_report *report)
{
    return report->tables.length > 0 ? "]}" : "";
}

void html_add_table(struct html_report *report, const char *title, enum tone tone, const char *const *columns,
                    size_t column_count)
{
    buffer_add(&report->tables, table_end(report));
    struct json json = next_item(&report->tables);
    json_begin_object(&json, NULL);
    json_string(&json, "title", title);
    json_string(&json, "tone", tone_names[tone]);
    write_texts(&json, "columns", columns, column_count);
    json_begin_array(&json, "rows");
    report->column_count = column_count;
    report->row_count = 0;
}

void html_add_row(struct html_report *report, const char *const *cells, size_t cell_count)
{
    struct json json = {.out = &report->tables, .after_value = report->row_count++ > 0};

    ASSERT(cell_count == report->column_count);
    write_texts(&json, NULL, cells, cell_count);
}

/* Without a "<", nothing in the JSON can end its script element. */
static void write_embedded(const char *before, const struct buffer *json, FILE *out)
{
    const char *text = buffer_text(json);

    fputs(before, out);
    for (const char *bracket; (bracket = strchr(text, '<')); text = bracket + 1) {
        fwrite(text, 1, (size_t)(bracket - text), out);
        fputs("\\u003c", out);
    }
    fputs(text, out);
}

static void write_data(const struct html_report *report, const struct buffer *heading, FILE *out)
{
    AUTO(buffer) labels = {0};

    MAP_EACH (entry, report->label_numbers) {
        const struct label *label = entry->first;
        struct json json = next_item(&labels);
        write_texts(&json, NULL, CELLS(label->key, label->value));
    }
    write_embedded("{", heading, out);
    write_embedded(",\"labels\":[", &labels, out);
    write_embedded("],\"nodes\":[", &report->nodes, out);
    write_embedded("],\"marks\":[", &report->marks, out);
    write_embedded("],\"tables\":[", &report->tables, out);
    fprintf(out, "%s]}", table_end(report));
}

/* As a Content-Security-Policy names the one script or style sheet that may run. */
static void write_hash(const char *text, FILE *out)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    AUTO(buffer) encoded = {0};

    SHA256((const unsigned char *)text, strlen(text), digest);
    base64_encode((const char *)digest, sizeof digest, &encoded);
    fprintf(out, "sha256-%s", encoded.data);
}

/* Writes the page from `at` up to the placeholder, and returns what follows that. */
static const char *write_until(const char *at, const char *placeholder, FILE *out)
{
    const char *found = strstr(at, placeholder);

    ASSERT(found);
    fwrite(at, 1, (size_t)(found - at), out);
    return found + strlen(placeholder);
}

void html_print(const struct html_report *report, const char *title, const char *summary,
                const struct warnings *warnings)
{
    FILE *out = stdout;
    AUTO(buffer) heading = {0};
    struct json json = next_item(&heading);

    json_string(&json, "title", title);
    json_string(&json, "summary", atom_text(summary));
    write_texts(&json, "warnings", (const char *const *)warnings->texts.items, warnings->texts.count);

    const char *at = write_until(page_html, "{{style-hash}}", out);
    write_hash(page_style, out);
    at = write_until(at, "{{script-hash}}", out);
    write_hash(page_script, out);
    at = write_until(at, "{{style}}", out);
    fputs(page_style, out);
    at = write_until(at, "{{data}}", out);
    write_data(report, &heading, out);
    at = write_until(at, "{{script}}", out);
    fputs(page_script, out);
    fputs(at, out);
}
