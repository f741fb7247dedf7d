/* template_digest.h: tells whether two pod templates are the same to the API server, without keeping them. */
#pragma once
#include "codec/format/format.h"

#define ANNOTATION_TEMPLATE_DIGEST "berth/template-digest" /* read only in a snapshot */
#define ANNOTATION_RESTARTED_AT "kubectl.kubernetes.io/restartedAt"

/* SCHEME:HASH. Only digests of one scheme can be compared: JSON and YAML share one, and protobuf has another.
 * It leaves out the server's defaults, pod-template-hash and ANNOTATION_RESTARTED_AT. It marks no field as
 * read, so it brings none into a snapshot. */
atom template_digest(struct doc *template);
