/* unit.h: cmocka, and the headers that it needs first. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Fails unless `text` contains `part`. */
void assert_contains(const char *text, const char *part);
