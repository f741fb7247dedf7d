// RE2 behind C functions.
#include <re2/re2.h>

extern "C" {
#include "base/pattern.h"
}

struct pattern {
    RE2 compiled;
};

pattern *pattern_new(const char *text, error *err)
{
    auto *made = new pattern{{text, RE2::Quiet}};

    if (made->compiled.ok())
        return made;
    error_set(err, "\"%.100s\" is not a regular expression: %.200s", text, made->compiled.error().c_str());
    delete made;
    return nullptr;
}

void pattern_free(struct pattern *pattern)
{
    delete pattern;
}

bool pattern_is_found_in(const struct pattern *pattern, const char *text)
{
    return RE2::PartialMatch(text, pattern->compiled);
}
