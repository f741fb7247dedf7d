#include "base/buffer.h"
#include "cel/cel.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static const struct cel_attribute attributes[] = {
    {"model", CEL_ATTRIBUTE_STRING, .text = "A100-SXM4"},
    {"gpu.example.com/cores", CEL_ATTRIBUTE_INT, .number = 108},
    {"healthy", CEL_ATTRIBUTE_BOOL, .number = 1},
    {"firmware", CEL_ATTRIBUTE_VERSION, .text = "1.10.2-rc.1+b7"},
    {"pci.example.com/root", CEL_ATTRIBUTE_STRING, .text = NULL},
};
static const struct cel_capacity capacities[] = {{"memory", "80Gi"}, {"power", "1500"}};
static const struct cel_device gpu = {"gpu.example.com", attributes,           COUNT_OF(attributes),
                                      capacities,        COUNT_OF(capacities), false};

#define GPU "device.attributes['gpu.example.com']"
#define MEMORY "device.capacity['gpu.example.com'].memory"

/* `wanted` is "true", "false", an error's text, or "refused: " and why. */
static void expect(const struct cel_device *device, const char *text, const char *wanted)
{
    struct error err;
    struct cel_selector *selector = cel_compile(text, &err);
    enum cel_verdict verdict = selector ? cel_evaluate(selector, device, &err) : CEL_FAILED;

    if (!selector)
        error_wrap(&err, "refused");
    cel_selector_free(selector);
    const char *outcome = verdict == CEL_FAILED ? err.text : verdict == CEL_TRUE ? "true" : "false";
    if (strcmp(outcome, wanted))
        fail_msg("%.300s\n  gave %s\n  want %s", text, outcome, wanted);
}

struct row {
    const char *text, *outcome; /* NULL is "true" */
};

#define EXPECT_ALL(rows)                                                                                     \
    for (size_t i = 0; i < COUNT_OF(rows); i++)                                                              \
    expect(&gpu, (rows)[i].text, (rows)[i].outcome ? (rows)[i].outcome : "true")

static void selectors_read_the_device(void **state)
{
    static const struct row rows[] = {
        {"device.driver == 'gpu.example.com' && !device.allowMultipleAllocations", NULL},
        {GPU ".model == 'A100-SXM4' && " GPU "['cores'] >= 108 && " GPU ".cores < 108.5", NULL},
        {GPU ".healthy", NULL},
        {GPU ".cores == '108'", "false"},
        {"device.attributes['pci.example.com'].root == ''", NULL},
        {"size(" GPU ") == 4 && device.attributes.size() == 2", NULL},
        {"has(device.attributes.other) && !('other' in device.attributes) && device.capacity.other == {}",
         NULL},
        {"has(" GPU ".model) && !has(" GPU ".root) && 'cores' in " GPU, NULL},
        {GPU ".modle == 'A100'", "no such key: modle"},
        {GPU ".model > 1", "no such overload"},
        {GPU ".firmware > 1", "no such overload: _>_"},
        {GPU ".model.major() == 1", "no such overload: major(string)"},
        {GPU ".cores", "CEL result of type int could not be converted to bool: unsupported type conversion "
                       "from 'int' to bool"},
    };
    (void)state;

    EXPECT_ALL(rows);
}

static void a_deciding_term_absorbs_errors(void **state)
{
    static const struct row rows[] = {
        {GPU ".x || true", NULL},
        {GPU ".x && false", "false"},
        {GPU ".x && true && " GPU ".y", "no such key: x"},
        {"false || " GPU ".cores", "no such overload"},
        {"[0, 1].exists(n, 1 / n == 1) && ![0, 2].all(n, 1 / n == 1)", NULL},
        {"[0, 1].all(n, 1 / n == 1)", "division by zero"},
        {"[1, 0].exists_one(n, 1 / n == 1)", "division by zero"},
        {"true ? true : 1 % 0 == 0", NULL},
        {"cel.bind(unused, 1 / 0, true)", NULL},
        {"9223372036854775807 + 1 > 0", "integer overflow"},
        {"-9223372036854775808 / -1 > 0", "integer overflow"},
        {"0u - 1u > 0u", "unsigned integer overflow"},
        {"[1][1] == 1", "index out of bounds: 1"},
        {"int(" GPU ".model) == 1", "type conversion error from 'string' to 'int'"},
    };
    (void)state;

    EXPECT_ALL(rows);
}

static void macros_and_optionals(void **state)
{
    static const struct row rows[] = {
        {"[1, 2, 3].filter(n, n > 1).map(n, n * 2) == [4, 6] && [1, 2].map(n, n > 1, -n) == [-2]", NULL},
        {"[1, 1].exists_one(n, n == 1)", "false"},
        {GPU ".exists(name, value, name == 'cores' && value == 108) && [5, 6].all(i, n, n == i + 5)", NULL},
        {"{'a': 1}.transformMap(k, v, v + 1) == {'a': 2} && [7].transformList(i, n, i + n) == [7]", NULL},
        {"[1, 2].transformMapEntry(i, n, {'k': n}) == {}", "insert failed: key k already exists"},
        {"cel.bind(g, " GPU ", cel.bind(device, g.cores, device == 108 && g.healthy))", NULL},
        {GPU ".?x.orValue(3) == 3 && " GPU "[?'cores'].orValue(1 / 0) == 108", NULL},
        {GPU ".?x.or(" GPU ".?cores).optMap(n, n + 1).value() == 109", NULL},
        {"[?" GPU ".?x, 1] == [1] && {?'k': optional.none()} == {} && [1, 2].last() == optional.of(2)", NULL},
        {GPU ".?x.value()", "optional.none() dereference"},
    };
    (void)state;

    EXPECT_ALL(rows);
}

static void quantities_and_versions(void **state)
{
    static const struct row rows[] = {
        {MEMORY ".compareTo(quantity('81920Mi')) == 0 && " MEMORY ".isGreaterThan(quantity('80G'))", NULL},
        {MEMORY ".isLessThan(quantity('80Gi'))", "false"},
        {MEMORY ".sub(quantity('79Gi')).add(1).asInteger() == 1073741825 && sign(quantity('-1m')) == -1",
         NULL},
        {"quantity('1.5k').isInteger() && !quantity('1000m').isInteger() && !quantity('1.5Gi').isInteger()",
         NULL},
        {"quantity('99Ti').isInteger() && !quantity('100Ti').isInteger() && !quantity('10E').isInteger()",
         NULL},
        {"quantity('250m').asApproximateFloat() == 0.25 && quantity('9Ei') == quantity('8Ei')", NULL},
        {"quantity('0.5').asInteger() == 0", "cannot convert value to integer"},
        {"quantity('1Go') == " MEMORY,
         "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"},
        {"quantity('1K') == " MEMORY, "unable to parse quantity's suffix"},
        {"quantity('2e30').isLessThan(quantity('3e30')) || true", "quantities beyond 1e27 are not supported"},
        {GPU ".firmware.isGreaterThan(semver('1.9.0')) && " GPU ".firmware.isLessThan(semver('1.10.2'))",
         NULL},
        {GPU ".firmware == semver('1.10.2-rc.1') && " GPU ".firmware.minor() == 10", NULL},
        {"cel.bind(v, ['a', 'a.1', 'a.b', 'b.2', 'b.11', 'c'].map(p, semver('1.0.0-' + p)),"
         "v.all(i, x, v.all(j, y, x.isLessThan(y) == (i < j))))",
         NULL},
        {"semver('v01.2', true) == semver('1.2.0') && !isSemver('1.2') && !isSemver('1.2.3-01')", NULL},
        {"semver('1.2').major() == 1", "No Major.Minor.Patch elements found"},
        {GPU ".firmware == '1.10.2'", "no such overload"},
        {GPU ".firmware != '1.10.2' && !('1.10.2' == " GPU ".firmware)", NULL},
    };
    const struct cel_attribute broken = {"v", CEL_ATTRIBUTE_VERSION, .text = "v1.0.0"};
    (void)state;

    EXPECT_ALL(rows);
    expect(&(struct cel_device){.attributes = &broken, .attribute_count = 1}, "true",
           "attribute v: parse semantic version: Invalid character(s) found in major number \"v1\"");
}

static void strings_lists_and_patterns(void **state)
{
    static const struct row rows[] = {
        {GPU ".model.lowerAscii().split('-') == ['a100', 'sxm4'] && 'a,b,c'.split(',', 2)[1] == 'b,c'", NULL},
        {"'añb'.size() == 3 && 'añb'.substring(1, 2) == '\\u00f1' && 'añbñ'.lastIndexOf('ñ') == 3", NULL},
        {"' a '.trim().replace('', '-') == '-a-' && ['a', 'b'].join('+') == 'a+b'", NULL},
        {"'ab'.charAt(3) == ''", "index out of range: 3"},
        {"string(1.5) + string(1e6) + string(2u) == '1.51e+062' && int('-12') == -12", NULL},
        {GPU ".model.matches(r'(?i)^a\\d+\\b') && !'b'.matches('^' + 'a')", NULL},
        {"'a1b22'.find('[0-9]{2}') == '22' && 'a1b22'.findAll('[0-9]*') == ['', '1', '22']", NULL},
        {"[3, 1, 2].sort().isSorted() && [3, 1].min() == 1 && [1.5, 2.0].sum() == 3.5", NULL},
        {"['bb', 'a'].sortBy(s, size(s)) == ['a', 'bb'] && [[1], [1, 2]].flatten().distinct() == [1, 2]",
         NULL},
        {"lists.range(4).reverse().slice(1, 3) == [2, 1] && [1, 2, 1].lastIndexOf(1) == 2", NULL},
        {"sets.contains([1, 2], [2]) && !sets.equivalent([1, 2], [2]) && !sets.intersects([1], [2])", NULL},
    };
    (void)state;

    EXPECT_ALL(rows);
}

static void what_berth_cannot_know_is_never_a_verdict(void **state)
{
    static const struct row rows[] = {
        {"timestamp(0).getHours('Asia/Tokyo') == 9 || true",
         "only UTC and offsets such as +05:30 are supported as time zones"},
        {"'%e'.format([1.0]) != ''", "format() does not support %e"},
        {"'%s'.format([{}]) != ''", "format() of a map is not supported"},
        {"!isURL('http://a b/')", "a URL with such a host or fragment is not supported"},
        {"format.uuid().validate('') != optional.of([''])",
         "reading the messages of validate() is not supported"},
        {"format.uuid().validate('')[0].hasValue()", "reading the messages of validate() is not supported"},
        {"{[1]: 1, [1]: 2}.size() == 1", "only bools, numbers and strings are supported as keys"},
    };
    (void)state;

    EXPECT_ALL(rows);
}

/* tests/e2e/test_selectors.py holds kube-scheduler to the same file. */
static void outcomes_are_kube_schedulers(void **state)
{
    FILE *file = fopen("tests/unit/selectors.tsv", "r");
    char line[1024];
    int count = 0;
    (void)state;

    assert_non_null(file);
    for (; fgets(line, sizeof line, file); count++) {
        AUTO(buffer) text = {0};
        char *at = line, *outcome = strsep(&at, "\t");
        for (; *at != '\n'; at++) {
            if (*at == '$')
                buffer_add(&text, *++at == 'G' ? GPU : MEMORY);
            else
                buffer_add_char(&text, *at);
        }
        struct error err;
        if (strcmp(outcome, "refused"))
            expect(&gpu, text.data, outcome);
        else if (cel_compile(text.data, &err))
            fail_msg("%s: was not refused", text.data);
    }
    fclose(file);
    assert_true(count > 200);
}

static void refusals_name_place_and_cause(void **state)
{
    static const struct row rows[] = {
        {"device.drivr == 'x'", "refused: 1:8: undefined field 'drivr'"},
        {"true &&\n  devices", "refused: 2:3: undeclared reference to 'devices'"},
        {"", "refused: 1:1: Syntax error: expected an operand, found the end"},
        {"device.driver = 'x'", "refused: 1:15: Syntax error: unexpected '='"},
        {"'é' == 'x", "refused: 1:8: Syntax error: the string has no end"},
        {"'\\d' == ''", "refused: 1:2: Syntax error: invalid escape sequence"},
        {"'\xff'", "refused: 1:2: the expression is not UTF-8"},
        {"9223372036854775808 > 0", "refused: 1:1: invalid int literal"},
        {"device.driver", "refused: must evaluate to bool or the unknown type, not string"},
        {"1 == 1.0", "refused: 1:3: found no matching overload for '_==_' applied to '(int, double)'"},
        {MEMORY " > 1",
         "refused: 1:43: found no matching overload for '_>_' applied to '(kubernetes.Quantity, int)'"},
        {"1 in [1, 'a']", "refused: 1:10: expected type 'int' but found 'string'"},
        {"has(device)", "refused: 1:5: invalid argument to has() macro"},
        {"true || ''.matches('(')", "refused: 1:20: \"(\" is not a regular expression: missing ): ("},
        {"true || int('x') == 1",
         "refused: 1:13: invalid int argument: type conversion error from 'string' to 'int'"},
    };
    (void)state;

    EXPECT_ALL(rows);
}

static void expect_nested(const char *before, const char *core, const char *after, int times,
                          const char *wanted)
{
    AUTO(buffer) text = {0};

    for (int i = 0; i < times; i++)
        buffer_add(&text, before);
    buffer_add(&text, core);
    for (int i = 0; i < times; i++)
        buffer_add(&text, after);
    expect(&gpu, text.data, wanted);
}

static void limits_hold_and_are_not_absorbed(void **state)
{
    static const char too_much[] = "operation cancelled: the selector needs too much time or memory";
    (void)state;

    expect_nested(" ", "true", "", 10236, "true");
    expect_nested(" ", "true", "", 10237, "refused: the expression is longer than 10240 bytes");
    expect_nested("(", "true", ")", 250, "true");
    expect_nested("(", "true", ")", 251, "refused: 1:252: the expression is nested more than 250 deep");
    expect_nested("1+", "1>0", "", 300, "refused: 1:504: the expression is nested more than 250 deep");
    expect_nested("''.matches(r'\\pL{90}')||", "true", "", 9,
                  "refused: 1:60: the regular expressions are too large");
    expect_nested("false||", "true", "", 1400, "true");
    expect_nested("[0,1,2,3,4,5,6,7,8,9].all(x,", "true", ")", 5, "true");
    expect_nested("[0,1,2,3,4,5,6,7,8,9].all(x,", "true", ")||true", 6,
                  "operation cancelled: actual cost limit exceeded");
    expect_nested("cel.bind(device,[device,device],", "device==device", ")", 60, too_much);
    expect_nested("cel.bind(device,[device]+[device],", "[device].flatten(99)==[]", ")", 60, too_much);
    expect(&gpu, "cel.bind(s, lists.range(9000).map(n, 'a').join(), s.replace('', s) == '')", too_much);
}

static void the_false_term_is_in_the_selectors_words(void **state)
{
    static const struct row rows[] = {
        {"true && 1 >  2 && false", "1 > 2"},
        {"true &&\n (1 == 2 || // why\n 'a  b' == '')", "(1 == 2 || 'a  b' == '')"},
        {"(true && (!!false)) && true", "(!!false)"},
        {GPU ".x && !has(" GPU ".model)", "!has(" GPU ".model)"},
        {" cel.bind(n, 1, true && n == 2) ", "cel.bind(n, 1, true && n == 2)"},
        {MEMORY ".isGreaterThan(quantity('1.5Gi')) && " MEMORY ".isInteger()", MEMORY ".isInteger()"},
        {"(true && false || true) && !(false && true) && 1 > 2", "1 > 2"},
        {"true && true", NULL},
        {GPU ".x", NULL},
    };
    struct error err;
    (void)state;

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct cel_selector *selector = cel_compile(rows[i].text, &err);
        const char *term = cel_false_term(selector, &gpu);
        assert_string_equal(term ? term : "none", rows[i].outcome ? rows[i].outcome : "none");
        assert_ptr_equal(term, cel_false_term(selector, &gpu));
        cel_selector_free(selector);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selectors_read_the_device),
        cmocka_unit_test(a_deciding_term_absorbs_errors),
        cmocka_unit_test(macros_and_optionals),
        cmocka_unit_test(quantities_and_versions),
        cmocka_unit_test(strings_lists_and_patterns),
        cmocka_unit_test(what_berth_cannot_know_is_never_a_verdict),
        cmocka_unit_test(outcomes_are_kube_schedulers),
        cmocka_unit_test(refusals_name_place_and_cause),
        cmocka_unit_test(limits_hold_and_are_not_absorbed),
        cmocka_unit_test(the_false_term_is_in_the_selectors_words),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
