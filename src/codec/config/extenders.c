#include "codec/config/extenders.h"

#include "codec/base64.h"
#include "codec/config/settings.h"

#include <strings.h>

enum { DEFAULT_TIMEOUT_MS = 5000 };

static atom read_kept(struct doc *parent, const char *name)
{
    return value_retain(field_atom(parent, name, 0));
}

/* The error never quotes the text, which may be a key. */
static atom read_kept_base64(struct doc *parent, const char *name)
{
    const char *text = field_text(parent, name, 0);
    AUTO(buffer) bytes = {0};

    if (text && (!base64_decode(text, &bytes) || bytes.length == 0))
        doc_fail(parent, name, "is not base64");
    return bytes.length > 0 ? value_retain(atom_from_bytes(bytes.data, bytes.length)) : NULL;
}

static void read_tls(struct extender *extender, struct doc *tls)
{
    extender->insecure = field_bool(tls, "insecure", 0);
    extender->server_name = read_kept(tls, "serverName");
    extender->ca_file = read_kept(tls, "caFile");
    extender->cert_file = read_kept(tls, "certFile");
    extender->key_file = read_kept(tls, "keyFile");
    extender->ca_pem = read_kept_base64(tls, "caData");
    extender->cert_pem = read_kept_base64(tls, "certData");
    extender->key_pem = read_kept_base64(tls, "keyData");
    if (extender->insecure && (extender->ca_file || extender->ca_pem))
        doc_fail(tls, "insecure", "cannot be true when a CA is given");
}

static void ignore_in_profiles(struct config *config, atom resource)
{
    VEC_EACH (profile, config->profiles) {
        if (!list_has(profile->ignored_resources, resource))
            VALUE_ASSIGN(profile->ignored_resources, list_with(profile->ignored_resources, resource));
    }
}

static atom_list read_managed_resources(struct config *config, struct doc *entries)
{
    atom_list names = NULL;

    DOC_EACH (entry, entries) {
        atom name = field_required_atom(entry, "name", 0);
        if (entry->document->failed)
            break;
        bool repeated = list_has(names, name);
        VEC_EACH (other, config->extenders)
            repeated |= list_has(other->managed_resources, name);
        config_check_label_name(entry, "name", name);
        if (!resource_is_extended(name))
            doc_fail(entry, "name", "%.80s is not an extended resource such as example.com/gpu", name);
        if (repeated)
            doc_fail(entry, "name", "%.80s is managed twice", name);
        if (field_bool(entry, "ignoredByScheduler", 0))
            ignore_in_profiles(config, name);
        names = list_with(names, name);
    }
    return names;
}

static void check_extender(const struct config *config, const struct extender *extender,
                           const struct doc *doc)
{
    const char *url = atom_text(extender->url_prefix);
    bool is_called =
        extender->filter_verb || extender->prioritize_verb || extender->preempt_verb || extender->bind_verb;

    /* One without verbs only marks resources as ignored, and needs no address. */
    if (is_called && strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        doc_fail(doc, "urlPrefix", "must start with http:// or https://");
    if (extender->prioritize_verb && extender->weight == 0)
        doc_fail(doc, "weight", "must be positive when there is a prioritizeVerb");
    VEC_EACH (other, config->extenders) {
        if (other->bind_verb && extender->bind_verb)
            doc_fail(doc, "bindVerb", "only one extender may bind");
    }
}

static void read_extender(struct config *config, struct doc *doc)
{
    struct extender extender = {0};

    extender.url_prefix = read_kept(doc, "urlPrefix");
    extender.filter_verb = read_kept(doc, "filterVerb");
    extender.prioritize_verb = read_kept(doc, "prioritizeVerb");
    extender.preempt_verb = read_kept(doc, "preemptVerb");
    extender.bind_verb = read_kept(doc, "bindVerb");
    extender.weight = field_integer(doc, "weight", 0, 0, PLUGIN_WEIGHT_LIMIT, 0);
    extender.timeout_ms = config_duration_ms(doc, "httpTimeout", DEFAULT_TIMEOUT_MS);
    extender.enable_https = field_bool(doc, "enableHTTPS", 0);
    extender.node_cache_capable = field_bool(doc, "nodeCacheCapable", 0);
    extender.ignorable = field_bool(doc, "ignorable", 0);
    extender.managed_resources =
        value_retain(read_managed_resources(config, field_objects(doc, "managedResources", 0)));
    read_tls(&extender, field_object(doc, "tlsConfig", 0));
    check_extender(config, &extender, doc);
    VEC_PUSH(config->extenders, extender);
}

void config_read_extenders(struct config *config, struct doc *extenders)
{
    for (int ignorable = 0; ignorable <= 1; ignorable++) {
        DOC_EACH (doc, extenders) {
            if (field_bool(doc, "ignorable", 0) == ignorable)
                read_extender(config, doc);
        }
    }
}
