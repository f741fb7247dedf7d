/* openshift.h: OpenShift's own upgrade, as part of a roll's status. */
#pragma once
#include "codec/format/format.h"
#include "plan/audit/audit.h"

void write_openshift(struct json *json, const struct stalls *stalls);
void print_openshift(const struct stalls *stalls); /* nothing on any other cluster */
