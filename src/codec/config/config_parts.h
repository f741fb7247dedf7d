/* config_parts.h: shared by the files that read and write a configuration. Errors go to the document. */
#pragma once
#include "codec/config/config.h"
#include "codec/format/format.h"

#define CONFIG_API_VERSION "kubescheduler.config.k8s.io/v1"
#define CONFIG_KIND "KubeSchedulerConfiguration"
#define LONGEST_SECONDS INT64_C(9000000000) /* what a Go duration holds */

extern const char *const extension_point_names[POINT_COUNT];
extern const char *const fit_strategy_names[]; /* then NULL */

/* Notes that the field `key` of `parent` changes nothing. */
void config_ignore(struct config *config, const struct doc *parent, const char *key, const char *why);

int64_t config_duration_ms(struct doc *parent, const char *name,
                           int64_t fallback); /* zero also means `fallback` */
void config_check_label_name(const struct doc *doc, const char *key, const char *name);

enum plugin_id config_plugin_id(struct doc *entry); /* from its `name`; PLUGIN_COUNT on failure */
void config_read_plugins(struct config *config, struct profile *profile, struct doc *plugins);
void config_read_plugin_args(struct config *config, struct profile *profile, struct doc *entries);
void config_read_extenders(struct config *config, struct doc *extenders); /* after the profiles */
