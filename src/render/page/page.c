#include "render/page/page.h"

#include "codec/base64.h"
#include "render/page/series.h"

#include <openssl/sha.h>
#include <stdio.h>

/* The build makes these from the files in web/. */
static const char page_html[] = {
#include "page/page.html.inc"
};
static const char page_style[] = {
#include "page/page.css.inc"
};
static const char page_script[] = {
#include "page/page.js.inc"
};

struct html_report html_begin(enum output_format format, const struct cluster *cluster)
{
    struct html_report report = {0};

    if (format == OUTPUT_HTML)
        states_take_present(&report.states, cluster);
    return report;
}

void html_add_outcome(struct html_report *report, const struct cluster *cluster)
{
    states_take_outcome(&report->states, cluster);
}

/* Without a "<", nothing in the JSON can end its script element. */
static void write_embedded(const char *text, FILE *out)
{
    for (const char *bracket; (bracket = strchr(text, '<')); text = bracket + 1) {
        fwrite(text, 1, (size_t)(bracket - text), out);
        fputs("\\u003c", out);
    }
    fputs(text, out);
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

void html_print(const struct html_report *report, const char *title, enum page_kind kind,
                const struct warnings *warnings)
{
    static const char *const kind_names[] = {"report", "plan", "simulation"};
    FILE *out = stdout;
    AUTO(buffer) data = {0};
    struct json json = {.out = &data};

    json_begin_object(&json, NULL);
    json_string(&json, "title", title);
    json_string(&json, "kind", kind_names[kind]);
    write_texts(&json, "warnings", (const char *const *)warnings->texts.items, warnings->texts.count);
    html_report_write(report, &json);
    json_end_object(&json);

    const char *at = write_until(page_html, "{{style-hash}}", out);
    write_hash(page_style, out);
    at = write_until(at, "{{script-hash}}", out);
    write_hash(page_script, out);
    at = write_until(at, "{{style}}", out);
    fputs(page_style, out);
    at = write_until(at, "{{data}}", out);
    write_embedded(data.data, out);
    at = write_until(at, "{{script}}", out);
    fputs(page_script, out);
    fputs(at, out);
}
