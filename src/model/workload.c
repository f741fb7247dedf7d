#include "model/workload.h"

int32_t portion_of(struct portion portion, int32_t total)
{
    return portion.is_percent ? (int32_t)(((int64_t)portion.number * total + 99) / 100) : portion.number;
}
