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

size_t pattern_size(const struct pattern *pattern)
{
    return pattern->compiled.ProgramSize();
}

bool pattern_find(const struct pattern *pattern, const char *text, size_t length, size_t from, size_t *start,
                  size_t *end)
{
    re2::StringPiece match;

    if (!pattern->compiled.Match({text, length}, from, length, RE2::UNANCHORED, &match, 1))
        return false;
    *start = match.data() - text;
    *end = *start + match.size();
    return true;
}
