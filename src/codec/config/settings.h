/* settings.h: single settings, wherever in a configuration they stand. Errors go to the document. */
#pragma once
#include "codec/format/format.h"
#include "model/profile.h"

#define CONFIG_API_VERSION "kubescheduler.config.k8s.io/v1"
#define CONFIG_KIND "KubeSchedulerConfiguration"
#define LONGEST_SECONDS INT64_C(9000000000) /* what a Go duration holds */

/* Notes that the field `key` of `parent` changes nothing. */
void config_ignore(struct config *config, const struct doc *parent, const char *key, const char *why);

/* Zero also means `fallback`. */
int64_t config_duration_ms(struct doc *parent, const char *name, int64_t fallback);
void config_check_label_name(const struct doc *doc, const char *key, const char *name);

/* Before and after a whole file is read. The first checks its kind and the sizes of its lists. */
bool config_check_outline(struct doc *top, const char *api_version, const char *kind);
void config_refuse_unread(const struct doc *top);
