#include "base/log.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/value.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { MOST_REMEMBERED = 4096 };

/* A line written in the last minute. Its key is the atom of its text. */
struct recent_line {
    struct log_site site;
    int64_t written_ms, repeats;
};

static struct {
    enum log_format format;
    int verbosity;
    struct map recent;
    void (*sink)(char severity, const char *text);
} logger;

void log_configure(enum log_format format, int verbosity)
{
    logger.format = format;
    logger.verbosity = verbosity;
}

void log_divert(void (*sink)(char severity, const char *text))
{
    logger.sink = sink;
}

bool log_enabled(int verbosity)
{
    return verbosity <= logger.verbosity;
}

static void add_pair(struct buffer *line, const char *key, const char *value)
{
    buffer_format(line, logger.format == LOG_JSON ? ",\"%s\":" : " %s=", key);
    buffer_add_quoted(line, atom_text(value), strlen(atom_text(value)));
}

static void emit(const struct log_site *site, const char *body, int64_t repeats)
{
    AUTO(buffer) line = {0};
    const char *slash = strrchr(site->file, '/'), *file = slash ? slash + 1 : site->file;
    int64_t now_us = unix_us();

    if (logger.format == LOG_JSON) {
        buffer_format(&line, "{\"ts\":%.3f,\"caller\":\"%s:%d\",", (double)now_us / 1000, file, site->line);
        if (site->severity != 'E') /* klog marks an error by leaving the verbosity out */
            buffer_format(&line, "\"v\":%d,", site->verbosity);
        buffer_format(&line, "\"msg\":%s", body);
    } else {
        struct tm date;
        time_t now = now_us / 1000000;
        localtime_r(&now, &date);
        buffer_format(&line, "%c%02d%02d %02d:%02d:%02d.%06d %7d %s:%d] %s", site->severity, date.tm_mon + 1,
                      date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec, (int)(now_us % 1000000), getpid(),
                      file, site->line, body);
    }
    if (repeats > 0)
        buffer_format(&line, logger.format == LOG_JSON ? ",\"repeated\":%s" : " repeated=%s",
                      number_text(repeats).text);
    buffer_add(&line, logger.format == LOG_JSON ? "}\n" : "\n");
    fwrite(line.data, 1, line.length, stderr);
}

void log_flush(bool all)
{
    int64_t now_ms = monotonic_ms();

    for (size_t i = logger.recent.count; i-- > 0;) {
        atom body = logger.recent.items[i].first;
        struct recent_line *line = logger.recent.items[i].value;
        if (!all && now_ms - line->written_ms < MINUTE_MS)
            continue;
        if (line->repeats > 0)
            emit(&line->site, body, line->repeats);
        free(map_remove(&logger.recent, body, NULL));
        value_release(body);
    }
}

void log_write(const struct log_site *site, const char *const *parts, size_t part_count)
{
    AUTO(buffer) text = {0};

    if (site->severity == 'I' &&
        !log_enabled(site->verbosity)) /* a negative verbosity leaves only warnings */
        return;
    buffer_add_quoted(&text, parts[0], strlen(parts[0]));
    for (size_t i = 1; i + 1 < part_count; i += 2)
        add_pair(&text, parts[i], parts[i + 1]);
    if (logger.sink) {
        logger.sink(site->severity, text.data);
        return;
    }

    atom body = atom_from_bytes(text.data, text.length);
    struct recent_line *line = map_get(&logger.recent, body, NULL);
    if (line) {
        line->repeats++;
        return;
    }
    if (logger.recent.count >= MOST_REMEMBERED)
        log_flush(true);
    line = NEW(recent_line);
    *line = (struct recent_line){*site, monotonic_ms(), 0};
    map_put(&logger.recent, value_retain(body), NULL, line);
    emit(site, body, 0);
}
