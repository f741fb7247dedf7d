/* src/base's text: escaping, errors, times, durations and logs. */
#include "support/unit.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define REFUSED INT64_MIN

TEST(untrusted_text_cannot_steer_a_terminal_or_break_json)
{
    static const struct {
        const char *name, *text, *printable, *quoted;
    } cases[] = {
        {"plain", "café 日本 🚢", "café 日本 🚢", "\"café 日本 🚢\""},
        {"quotes", "a\"b\\", "a\"b\\", "\"a\\\"b\\\\\""},
        {"line break", "a\nb", "a\\x0ab", "\"a\\nb\""},
        {"escape", "\x1b[2J", "\\x1b[2J", "\"\\u001b[2J\""},
        {"C1 control", "\xc2\x9b", "\\xc2\\x9b", "\"\\u009b\""},
        {"text reordering", "\xe2\x80\xac", "\\xe2\\x80\\xac", "\"\\u202c\""},
        {"cut short", "\xe6\x97", "\\xe6\\x97", "\"\\ufffd\\ufffd\""},
        {"overlong", "\xc0\xa2", "\\xc0\\xa2", "\"\\ufffd\\ufffd\""},
        {"surrogate", "\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\ufffd\\ufffd\\ufffd\""},
        {"beyond Unicode", "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""},
        {"whole beside broken", "\xe6é\xffé", "\\xe6é\\xffé", "\"\\ufffdé\\ufffdé\""},
        {"never UTF-8", "\xff", "\\xff", "\"\\ufffd\""},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(buffer) printable = {0};
        AUTO(buffer) quoted = {0};
        buffer_add_printable(&printable, cases[i].text);
        buffer_add_quoted(&quoted, cases[i].text, strlen(cases[i].text));
        if (strcmp(printable.data, cases[i].printable) || strcmp(quoted.data, cases[i].quoted))
            fail_msg("%s: got %s and %s", cases[i].name, printable.data, quoted.data);
    }
}

TEST(formatting_works_at_every_length)
{
    for (int width = 1; width < 600; width++) {
        AUTO(buffer) text = {0};
        buffer_format(&text, "<%*s", width, ">");
        assert_int_equal(strlen(text.data), width + 1);
        buffer_drop_front(&text, (size_t)width);
        assert_string_equal(text.data, ">");
    }
}

TEST(a_long_context_does_not_hide_the_cause)
{
    struct error err;

    assert_false(error_set(&err, "no node has %d cpu", 4));
    assert_false(error_wrap(&err, "pod %s", "web"));
    assert_string_equal(err.text, "pod web: no node has 4 cpu");
    error_wrap(&err, "%5000s", "context");
    assert_contains(err.text, ": pod web: no node has 4 cpu");
}

TEST(times_are_rfc_3339)
{
    static const struct {
        const char *text;
        int64_t seconds;
    } cases[] = {
        {"1970-01-01T00:00:00Z", 0},
        {"2024-02-29T12:00:00Z", 1709208000},
        {"2024-02-29T12:00:00.999999Z", 1709208000},
        {"2024-02-29T13:30:00+01:30", 1709208000},
        {"2024-02-29 12:00:00+00:00", 1709208000},
        {"2024-02-29T12:00:00", REFUSED},
        {"2024-13-01T12:00:00Z", REFUSED},
        {"2024-02-29T12:00:00Z ", REFUSED},
        {"2024-02-29", REFUSED},
        {"", REFUSED},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t seconds = REFUSED;
        if (time_parse(cases[i].text, &seconds) != (cases[i].seconds != REFUSED) ||
            seconds != cases[i].seconds)
            fail_msg("\"%s\": got %" PRId64, cases[i].text, seconds);
    }
    assert_string_equal(time_text(1709208000).text, "2024-02-29T12:00:00Z");
    assert_string_equal(micro_time_text(1709208000000042).text, "2024-02-29T12:00:00.000042Z");
}

TEST(durations_are_as_in_go)
{
    static const struct {
        const char *text;
        int64_t ms;
        const char *printed;
    } cases[] = {
        {"0", 0, "0s"},          {"250ms", 250, "250ms"},      {"1500000us", 1500, "1.5s"},
        {"90s", 90000, "1m30s"}, {"1.5h", 5400000, "1h30m0s"}, {"-1m.5s", -60500, "-1m0.5s"},
        {"15", REFUSED, NULL},   {"1d", REFUSED, NULL},        {"1e3s", REFUSED, NULL},
        {"s", REFUSED, NULL},    {"1 s", REFUSED, NULL},       {"9999999h", REFUSED, NULL},
        {"", REFUSED, NULL},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t ms = REFUSED;
        bool parsed = duration_parse(cases[i].text, &ms);
        if (ms != cases[i].ms || (parsed && strcmp(duration_text(ms).text, cases[i].printed)))
            fail_msg("\"%s\": got %s", cases[i].text, parsed ? duration_text(ms).text : "a refusal");
    }
}

static void capture_log(enum log_format format, char *text, size_t size)
{
    FILE *file = tmpfile();
    int real_stderr = dup(STDERR_FILENO);

    dup2(fileno(file), STDERR_FILENO);
    log_configure(format, 2);
    for (int i = 0; i < 1000; i++)
        log_error("Cannot bind", "pod", "a\n\"b\"", "node", NULL);
    log_verbose(2, "Shown");
    log_verbose(3, "Hidden");
    log_flush(true);
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    rewind(file);
    text[fread(text, 1, size - 1, file)] = '\0';
    fclose(file);
}

TEST(repeated_log_lines_are_folded_with_a_count)
{
    char text[1024];

    capture_log(LOG_TEXT, text, sizeof text);
    assert_int_equal(text[0], 'E');
    assert_contains(text, "] \"Cannot bind\" pod=\"a\\n\\\"b\\\"\" node=\"\"\nI");
    assert_contains(text, "\"Shown\"\nE");
    assert_contains(text, "node=\"\" repeated=999\n");
    assert_null(strstr(text, "Hidden"));

    capture_log(LOG_JSON, text, sizeof text);
    assert_contains(text, "\"v\":2,\"msg\":\"Shown\"}\n");
    assert_contains(text, "\"node\":\"\",\"repeated\":999}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(untrusted_text_cannot_steer_a_terminal_or_break_json),
        cmocka_unit_test(formatting_works_at_every_length),
        cmocka_unit_test(a_long_context_does_not_hide_the_cause),
        cmocka_unit_test(times_are_rfc_3339),
        cmocka_unit_test(durations_are_as_in_go),
        cmocka_unit_test(repeated_log_lines_are_folded_with_a_count),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
