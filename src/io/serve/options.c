#include "io/serve/options.h"

#include "base/clock.h"

struct serving_options serving_defaults(void)
{
    static struct serving_options defaults;

    if (defaults.bind_address)
        return defaults;

    const atom health_paths[] = {ATOM("/healthz"), ATOM("/readyz"), ATOM("/livez")};
    defaults = (struct serving_options){
        .bind_address = "0.0.0.0",
        .secure_port = 10259,
        .authentication_tolerate_lookup_failure = true,
        .authentication_token_webhook_cache_ttl_ms = 10 * SECOND_MS,
        .requestheader_username_headers = value_retain(list_with(NULL, ATOM("x-remote-user"))),
        .requestheader_group_headers = value_retain(list_with(NULL, ATOM("x-remote-group"))),
        .requestheader_extra_headers_prefix = value_retain(list_with(NULL, ATOM("x-remote-extra-"))),
        .authorization_always_allow_paths = value_retain(list_from(health_paths, COUNT_OF(health_paths))),
        .authorization_webhook_cache_authorized_ttl_ms = 10 * SECOND_MS,
        .authorization_webhook_cache_unauthorized_ttl_ms = 10 * SECOND_MS,
    };
    return defaults;
}
