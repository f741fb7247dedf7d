/* difference.h: a decision that berth would have made otherwise. */
#pragma once
#include "base/value.h"

enum difference_reason {
    DIFFERENCE_WOULD_REFUSE,
    DIFFERENCE_WOULD_PLACE,
    DIFFERENCE_OUTSCORED,
    DIFFERENCE_REASON_COUNT,
};

VALUES_BEGIN
struct difference {
    atom pod;  /* namespace/name */
    atom node; /* the other scheduler's, or berth's if that found none */
    atom detail;
    enum difference_reason reason;
    char padding[4];
};
VALUES_END
VALUE_TYPE(difference, detail);

static inline const char *difference_reason_name(enum difference_reason reason)
{
    return (const char *const[]){"WouldRefuse", "WouldPlace", "Outscored"}[reason];
}
