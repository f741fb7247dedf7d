#include "base/value.h"
#include "io/proxy.h"
#include "support/unit.h"

TEST(no_proxy_follows_the_rules_of_go)
{
    static const struct {
        const char *no_proxy, *host;
        bool direct;
    } cases[] = {
        {"", "corp.test", false},
        {"", "localhost", true},
        {"", "127.9.9.9", true},
        {"", "[::1]", true},
        {"", "api.localhost", false},
        {"*", "corp.test", true},
        {"a.test, *", "10.0.0.1", true},
        {"corp.test", "corp.test", true},
        {"corp.test", "api.corp.test", true},
        {"corp.test", "othercorp.test", false},
        {".corp.test", "corp.test", false},
        {".corp.test", "api.corp.test", true},
        {"*.corp.test", "corp.test", false},
        {"*.corp.test", "api.corp.test", true},
        {"*corp.test", "api.corp.test", false},
        {",, CORP.test\t,", "Api.Corp.Test", true},
        {"a.test corp.test", "corp.test", false},
        {"corp.test:6443", "api.corp.test", true},
        {"corp.test:443", "api.corp.test", false},
        {"corp.test:", "corp.test", true},
        {":6443", "corp.test", false},
        {"10.0.0.1", "10.0.0.1", true},
        {"10.0.0.1", "10.0.0.10", false},
        {"0.0.1", "10.0.0.1", false},
        {"10.0.0.1:6443", "10.0.0.1", true},
        {"10.0.0.1:443", "10.0.0.1", false},
        {"10.96.0.9/12", "10.111.255.255", true},
        {"10.96.0.0/12", "10.112.0.0", false},
        {"10.0.0.1/33", "10.0.0.1", false},
        {"10.0.0.1/", "10.0.0.1", false},
        {"10.0.0.1/99999999999999999999", "10.0.0.1", false},
        {"0.0.0.0/0", "10.0.0.1", true},
        {"0.0.0.0/0", "[fd00::1]", false},
        {"0.0.0.0/0", "corp.test", false},
        {"::/0", "10.0.0.1", false},
        {"fd00::/8", "[fdff::1]", true},
        {"fd00::/8", "[fe00::1]", false},
        {"fd00:0::1", "[fd00::1]", true},
        {"[fd00::1]:6443", "[fd00::1]", true},
        {"[fd00::1]:443", "[fd00::1]", false},
        {"[fd00::1]", "[fd00::1]", false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (no_proxy_covers(cases[i].no_proxy, cases[i].host, "6443") != cases[i].direct)
            fail_msg("NO_PROXY=%s, %s: want direct=%d", cases[i].no_proxy, cases[i].host, cases[i].direct);
    }
}

static const char *variable_for(bool https)
{
    return atom_text(proxy_variable_for(https, "corp.test", "443"));
}

TEST(each_scheme_has_its_variable_and_upper_case_wins)
{
    clearenv();
    setenv("ALL_PROXY", "p", 1);
    assert_string_equal(variable_for(true), "");
    setenv("HTTP_PROXY", "p", 1);
    assert_string_equal(variable_for(true), "");
    assert_string_equal(variable_for(false), "HTTP_PROXY");
    setenv("https_proxy", "p", 1);
    setenv("HTTPS_PROXY", "", 1);
    assert_string_equal(variable_for(true), "https_proxy");
    setenv("HTTPS_PROXY", "p", 1);
    assert_string_equal(variable_for(true), "HTTPS_PROXY");
    setenv("no_proxy", "corp.test", 1);
    assert_string_equal(variable_for(true), "");
    setenv("NO_PROXY", "other.test", 1);
    assert_string_equal(variable_for(true), "HTTPS_PROXY");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_proxy_follows_the_rules_of_go),
        cmocka_unit_test(each_scheme_has_its_variable_and_upper_case_wins),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
