/* scratch.h: a temporary folder that is the working directory while a test runs. */
#pragma once
#include <stddef.h>

#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

int scratch_enter(void **state);
int scratch_leave(void **state);

/* Both make the folders on the way, and return `path`. */
const char *scratch_write(const char *path, const char *text);
const char *scratch_write_bytes(const char *path, const void *data, size_t length);
