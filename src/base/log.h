/* log.h: structured logs on standard error, in klog's text or JSON form.
 *
 *     log_info("Successfully bound pod to node", "pod", name, "node", node);
 *
 * The message is a constant; keys and values are strings, and a NULL value is empty. A line that repeats
 * within a minute is written once, and then once more with a count. */
#pragma once
#include "base/memory.h"

enum log_format { LOG_TEXT, LOG_JSON };

void log_configure(enum log_format format, int verbosity);
bool log_enabled(int verbosity);

/* For tests: each line goes to `sink` instead, without its time, and none is folded. NULL ends that. */
void log_divert(void (*sink)(char severity, const char *text));

/* Writes the counts of folded lines whose minute is over or, at exit, all of them. */
void log_flush(bool all);

#define log_info(...) LOG_LINE('I', 0, __VA_ARGS__)
#define log_warning(...) LOG_LINE('W', 0, __VA_ARGS__)
#define log_error(...) LOG_LINE('E', 0, __VA_ARGS__)
#define log_verbose(verbosity, ...) (log_enabled(verbosity) ? LOG_LINE('I', verbosity, __VA_ARGS__) : (void)0)

#define LOG_LINE(severity, verbosity, ...)                                                                   \
    log_write(&(struct log_site){__FILE__, __LINE__, verbosity, severity}, (const char *[]){__VA_ARGS__},    \
              COUNT_OF(((const char *[]){__VA_ARGS__})))

struct log_site {
    const char *file;
    int line, verbosity;
    char severity;
};

void log_write(const struct log_site *site, const char *const *parts, size_t part_count);
