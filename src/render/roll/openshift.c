#include "render/roll/openshift.h"

#include "render/terminal.h"

static atom progress_of(const struct cluster_version *version)
{
    const struct upgrade_condition *progressing =
        version ? upgrade_condition_of(version->conditions, ATOM("Progressing")) : NULL;

    return progressing ? progressing->message : NULL;
}

static void write_pool(struct json *json, const struct config_pool *pool)
{
    json_begin_object(json, NULL);
    json_string(json, "name", pool->meta->name);
    json_integer(json, "total", pool->total);
    json_integer(json, "updated", pool->updated);
    json_integer(json, "ready", pool->ready);
    json_integer(json, "unavailable", pool->unavailable);
    json_integer(json, "degraded", pool->degraded);
    json_bool(json, "paused", pool->paused);
    json_end_object(json);
}

void write_openshift(struct json *json, const struct stalls *stalls)
{
    if (!stalls->is_openshift) {
        json_string(json, "openshift", NULL);
        return;
    }
    json_begin_object(json, "openshift");
    json_string(json, "version", stalls->version ? stalls->version->desired : NULL);
    json_string(json, "progress", progress_of(stalls->version));
    json_begin_array(json, "pools");
    VEC_EACH (pool, stalls->pools)
        write_pool(json, *pool);
    json_end_array(json);
    json_begin_array(json, "stuck");
    VEC_EACH (stall, stalls->found) {
        json_begin_object(json, NULL);
        json_string(json, "object", atom_format("%s/%s", stall->kind, stall->name));
        json_string(json, "reason", stall->reason);
        json_string(json, "severity", severity_name(stall->severity));
        json_string(json, "detail", stall->detail);
        json_string(json, "remedy", stall->advice);
        json_end_object(json);
    }
    json_end_array(json);
    json_bool(json, "complete", !stalls->is_incomplete);
    json_end_object(json);
}

static void print_pools(const struct pointers *pools)
{
    AUTO(table) table = {.has_header = true};

    TABLE_ROW(&table, "POOL", "TOTAL", "UPDATED", "READY", "UNAVAILABLE", "DEGRADED");
    VEC_EACH (item, *pools) {
        const struct config_pool *pool = *item;
        TABLE_ROW(&table, pool->meta->name, number_text(pool->total).text, number_text(pool->updated).text,
                  number_text(pool->ready).text, number_text(pool->unavailable).text,
                  number_text(pool->degraded).text);
    }
    table_print(&table);
}

void print_openshift(const struct stalls *stalls)
{
    if (!stalls->is_openshift)
        return;
    print_heading("OpenShift%s%s", progress_of(stalls->version) ? ": " : "",
                  atom_text(progress_of(stalls->version)));
    if (stalls->pools.count > 0)
        print_pools(&stalls->pools);
    if (stalls->found.count == 0)
        print_line(STYLE_PLAIN, "  Nothing%s says that it is stuck.",
                   stalls->is_incomplete ? " that was read" : "");
    VEC_EACH (stall, stalls->found) {
        print_heading("%s/%s: %s", stall->kind, stall->name, stall->reason);
        print_line(stall->severity == SEVERITY_CRITICAL ? STYLE_BAD : STYLE_WARNING, "  %s", stall->detail);
        print_line(STYLE_PLAIN, "  %s", stall->advice);
    }
}
