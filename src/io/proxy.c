#include "io/proxy.h"

#include "base/buffer.h"
#include "base/value.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <strings.h>

enum { ADDRESS_BITS = 128, IPV4_BITS = 32 };

/* An IPv4 address is kept in its mapped form, ::ffff:a.b.c.d. */
static bool parse_address(const char *text, size_t length, struct in6_addr *address)
{
    const char *alone = atom_text(atom_from_bytes(text, length));

    return inet_pton(AF_INET6, strchr(alone, ':') ? alone : atom_format("::ffff:%s", alone), address) == 1 &&
           strpbrk(alone, ".:");
}

static bool network_contains(const char *cidr, const struct in6_addr *address)
{
    const char *slash = strchr(cidr, '/');
    struct in6_addr network;
    size_t digits = strspn(slash + 1, "0123456789");

    if (digits == 0 || slash[1 + digits] || !parse_address(cidr, (size_t)(slash - cidr), &network))
        return false;
    unsigned long bits = MIN(strtoul(slash + 1, NULL, 10), ADDRESS_BITS + 1UL) +
                         (strchr(cidr, ':') ? 0 : ADDRESS_BITS - IPV4_BITS);
    if (bits > ADDRESS_BITS || (IN6_IS_ADDR_V4MAPPED(address) && bits < ADDRESS_BITS - IPV4_BITS))
        return false;
    for (unsigned long bit = 0; bit < bits; bit++) {
        if ((network.s6_addr[bit / 8] ^ address->s6_addr[bit / 8]) & (0x80 >> bit % 8))
            return false;
    }
    return true;
}

/* "a.test" is that name and those under it. ".a.test" and "*.a.test" are only those under it. */
static bool domain_contains(const char *domain, const char *host)
{
    domain += text_starts_with(domain, "*.");

    size_t length = strlen(domain), host_length = strlen(host);
    if (length == 0 || length > host_length || strcasecmp(host + host_length - length, domain) != 0)
        return false;
    return *domain == '.' || length == host_length || host[host_length - length - 1] == '.';
}

/* `address` is NULL if the host is a name. */
static bool rule_covers(const char *rule, const char *host, const struct in6_addr *address, const char *port)
{
    const char *colon = strrchr(rule, ':');
    size_t length = strlen(rule);
    struct in6_addr named;

    if (strcmp(rule, "*") == 0)
        return true;
    if (strchr(rule, '/'))
        return address && network_contains(rule, address);

    bool bracketed = colon && *rule == '[' && colon[-1] == ']';
    if (bracketed || (colon && colon == strchr(rule, ':'))) {
        if (colon[1] && strcmp(colon + 1, port) != 0)
            return false;
        length = (size_t)(colon - rule) - (bracketed ? 2 : 0);
        rule += bracketed;
    }
    if (address)
        return parse_address(rule, length, &named) && IN6_ARE_ADDR_EQUAL(&named, address);
    return domain_contains(atom_text(atom_from_bytes(rule, length)), host);
}

static const char *without_spaces(const char *text, size_t length)
{
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return atom_text(atom_from_bytes(text, length));
}

static bool is_loopback(const struct in6_addr *address)
{
    return IN6_IS_ADDR_LOOPBACK(address) ||
           (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == IN_LOOPBACKNET);
}

bool no_proxy_covers(const char *no_proxy, const char *host, const char *port)
{
    const char *bare = host + (*host == '[');
    struct in6_addr address;
    bool is_address = parse_address(bare, strcspn(bare, "]"), &address);

    if (is_address ? is_loopback(&address) : strcmp(host, "localhost") == 0)
        return true;
    for (const char *rule = no_proxy; *rule; rule += *rule == ',') {
        size_t length = strcspn(rule, ",");
        if (rule_covers(without_spaces(rule, length), host, is_address ? &address : NULL, port))
            return true;
        rule += length;
    }
    return false;
}

static const char *first_set(const char *upper, const char *lower)
{
    if (*atom_text(getenv(upper)))
        return upper;
    return *atom_text(getenv(lower)) ? lower : NULL;
}

const char *proxy_variable_for(bool https, const char *host, const char *port)
{
    const char *exceptions = first_set("NO_PROXY", "no_proxy");

    if (no_proxy_covers(exceptions ? atom_text(getenv(exceptions)) : "", host, port))
        return NULL;
    return https ? first_set("HTTPS_PROXY", "https_proxy") : first_set("HTTP_PROXY", "http_proxy");
}
