/* footprint.h: keeps the resident memory of a long-running process close to what it uses. */
#pragma once

void footprint_shed(void); /* call it once, when the process has started up */
