#include "trace.h"

#include "base/buffer.h"
#include "base/log.h"

#include <stdio.h>
#include <xxhash.h>

static struct {
    const struct virtual_clock *clock;
    int64_t start_us;
    uint64_t digest;
    struct buffer log;
    bool printed;
} run;

static void on_log_line(char severity, const char *text)
{
    buffer_format(&run.log, "%s\n", text);
    trace("log", "%c %s", severity, text);
}

void trace_begin(const struct virtual_clock *clock)
{
    run.clock = clock;
    run.start_us = virtual_clock_now_us(clock);
    run.digest = 0;
    run.printed = getenv("BERTH_TRACE") || getenv("BERTH_SEED");
    log_divert(on_log_line);
}

void trace_end(void)
{
    log_divert(NULL);
    buffer_free(&run.log);
}

void trace_unprinted(const char *text)
{
    run.digest = XXH3_64bits_withSeed(text, strlen(text), run.digest + virtual_clock_now_us(run.clock));
}

void trace(const char *actor, const char *format, ...)
{
    AUTO(buffer) text = {0};
    va_list args;

    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    trace_unprinted(buffer_text(&text));
    if (run.printed) {
        printf("%9.3f %-11s %s\n", (double)(virtual_clock_now_us(run.clock) - run.start_us) / 1e6, actor,
               buffer_text(&text));
        fflush(stdout); /* the run may end in a crash */
    }
}

bool trace_is_printed(void)
{
    return run.printed;
}

uint64_t trace_digest(void)
{
    return run.digest;
}

const char *trace_log(void)
{
    return buffer_text(&run.log);
}
