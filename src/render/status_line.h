/* status_line.h: one line on standard error that says what long work (base/work.h) is doing. It appears after
 * a second without output, and is erased before any output and on a signal that ends the process. */
#pragma once

/* Does nothing the second time, or unless standard error is a terminal that can erase a line. It replaces
 * `stdout` and `stderr`, so call it before either is kept, and before any signal is handled. */
void status_line_start(void);
void status_line_stop(void); /* for good */
