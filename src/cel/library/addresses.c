/* IP addresses and CIDRs. */
#include "cel/library/library.h"
#include "cel/library/tables.h"

#include <arpa/inet.h>
#include <string.h>

static bool starts_with_bits(struct datum address, const uint8_t *prefix, int bits)
{
    int whole = bits / 8, rest = bits % 8;

    return !memcmp(address.address, prefix, whole) &&
           (rest == 0 || (address.address[whole] ^ prefix[whole]) >> (8 - rest) == 0);
}

struct datum cel_ip_from(struct cel_run *run, struct datum text)
{
    static const uint8_t mapped[12] = {[10] = 0xff, 0xff};
    bool is_v6 = strchr(text.text, ':');
    struct datum ip = {.kind = DATUM_IP, .length = is_v6 ? 16 : 4, .address = {0}};

    if (!datum_is_plain_text(text) || inet_pton(is_v6 ? AF_INET6 : AF_INET, text.text, ip.address) != 1)
        return datum_error(run, "IP Address \"%s\" parse error during conversion from string", text.text);
    if (is_v6 && starts_with_bits(ip, mapped, 96))
        return datum_error(run, "IPv4-mapped IPv6 address \"%s\" is not allowed", text.text);
    return ip;
}

static struct datum parse_cidr(struct cel_run *run, struct datum text)
{
    const char *slash = strrchr(text.text, '/'), *bits = slash ? slash + 1 : "";
    size_t digits = strspn(bits, "0123456789");

    if (slash && digits > 0 && bits + digits == text.text + text.length && (digits == 1 || *bits != '0')) {
        struct datum cidr = cel_ip_from(run, datum_copy(run, DATUM_STRING, text.text, slash - text.text));
        unsigned long length = strtoul(bits, NULL, 10);
        if (cidr.kind == DATUM_IP && length <= 8 * cidr.length) {
            cidr.kind = DATUM_CIDR;
            cidr.scale = (int16_t)length;
            return cidr;
        }
    }
    return datum_error(run, "network address parse error during conversion from string: \"%s\"", text.text);
}

/* The last argument, as the kind that the variant names. */
static struct datum parse(const struct cel_call *call)
{
    struct datum last = call->args[call->count - 1];

    if (last.kind != DATUM_STRING)
        return last;
    return call->variant == DATUM_IP ? cel_ip_from(call->run, last) : parse_cidr(call->run, last);
}

static struct datum parses(const struct cel_call *call)
{
    return datum_bool(parse(call).kind != DATUM_ERROR);
}

static struct datum text_of(struct cel_run *run, struct datum address)
{
    const uint8_t *bytes = address.address;
    char text[INET6_ADDRSTRLEN];

    inet_ntop(address.length == 4 ? AF_INET : AF_INET6, bytes, text, sizeof text);
    if (address.length == 16 && strchr(text, '.')) /* Go never ends one with an IPv4 address */
        cel_draft_format(run, "::%x:%x", bytes[12] << 8 | bytes[13], bytes[14] << 8 | bytes[15]);
    else
        cel_draft_format(run, "%s", text);
    if (address.kind == DATUM_CIDR)
        cel_draft_format(run, "/%d", address.scale);
    return datum_from_draft(run, DATUM_STRING);
}

static struct datum to_string(const struct cel_call *call)
{
    return text_of(call->run, call->args[0]);
}

static struct datum is_canonical(const struct cel_call *call)
{
    struct datum ip = cel_ip_from(call->run, call->args[0]);

    return ip.kind == DATUM_ERROR ? ip : datum_bool(!strcmp(text_of(call->run, ip).text, call->args[0].text));
}

static struct datum family(const struct cel_call *call)
{
    return datum_int(call->args[0].length == 4 ? 4 : 6);
}

enum { UNSPECIFIED, LOOPBACK, LINK_LOCAL_UNICAST, MULTICAST, LINK_LOCAL_MULTICAST };

static bool is_of_class(struct datum ip, int class)
{
    static const struct {
        uint8_t prefix[16];
        int bits;
    } ranges[][2] = {
        [UNSPECIFIED] = {{{0}, 32}, {{0}, 128}},
        [LOOPBACK] = {{{127}, 8}, {{[15] = 1}, 128}},
        [LINK_LOCAL_UNICAST] = {{{169, 254}, 16}, {{0xfe, 0x80}, 10}},
        [MULTICAST] = {{{224}, 4}, {{0xff}, 8}},
        [LINK_LOCAL_MULTICAST] = {{{224}, 24}, {{0xff, 0x02}, 16}},
    };
    bool is_v6 = ip.length == 16;

    if (is_v6 && class == LINK_LOCAL_MULTICAST)
        ip.address[1] &= 0x0f; /* the rest is flags */
    return starts_with_bits(ip, ranges[class][is_v6].prefix, ranges[class][is_v6].bits);
}

static struct datum has_class(const struct cel_call *call)
{
    return datum_bool(is_of_class(call->args[0], call->variant));
}

static struct datum is_global_unicast(const struct cel_call *call)
{
    static const uint8_t broadcast[] = {255, 255, 255, 255};
    struct datum ip = call->args[0];
    bool is_special = ip.length == 4 && starts_with_bits(ip, broadcast, 32);

    for (int class = UNSPECIFIED; class <= MULTICAST; class ++)
        is_special |= is_of_class(ip, class);
    return datum_bool(!is_special);
}

static struct datum contains(const struct cel_call *call)
{
    struct datum outer = call->args[0], inner = parse(call);

    if (inner.kind == DATUM_ERROR)
        return inner;
    return datum_bool(inner.length == outer.length &&
                      (inner.kind == DATUM_IP || inner.scale >= outer.scale) &&
                      starts_with_bits(inner, outer.address, outer.scale));
}

static struct datum ip_of(const struct cel_call *call)
{
    struct datum ip = call->args[0];

    ip.kind = DATUM_IP;
    ip.scale = 0;
    return ip;
}

static struct datum prefix_length(const struct cel_call *call)
{
    return datum_int(call->args[0].scale);
}

static struct datum masked(const struct cel_call *call)
{
    struct datum cidr = call->args[0];

    for (size_t bit = cidr.scale; bit < 8 * cidr.length; bit++)
        cidr.address[bit / 8] &= (uint8_t) ~(0x80 >> bit % 8);
    return cidr;
}

static const struct cel_overload overloads[] = {
    {"ip", "string", "ip", parse, DATUM_IP, CEL_SCANS},
    {"isIP", "string", "bool", parses, DATUM_IP, CEL_SCANS},
    {"ip.isCanonical", "string", "bool", is_canonical, 0, CEL_SCANS},
    {"string", "ip", "string", to_string, 0, 0},
    {".family", "ip", "int", family, 0, 0},
    {".isUnspecified", "ip", "bool", has_class, UNSPECIFIED, 0},
    {".isLoopback", "ip", "bool", has_class, LOOPBACK, 0},
    {".isLinkLocalUnicast", "ip", "bool", has_class, LINK_LOCAL_UNICAST, 0},
    {".isLinkLocalMulticast", "ip", "bool", has_class, LINK_LOCAL_MULTICAST, 0},
    {".isGlobalUnicast", "ip", "bool", is_global_unicast, 0, 0},
    {"cidr", "string", "cidr", parse, DATUM_CIDR, CEL_SCANS},
    {"isCIDR", "string", "bool", parses, DATUM_CIDR, CEL_SCANS},
    {"string", "cidr", "string", to_string, 0, 0},
    {".containsIP", "cidr,ip", "bool", contains, DATUM_IP, 0},
    {".containsIP", "cidr,string", "bool", contains, DATUM_IP, 0},
    {".containsCIDR", "cidr,cidr", "bool", contains, DATUM_CIDR, 0},
    {".containsCIDR", "cidr,string", "bool", contains, DATUM_CIDR, 0},
    {".ip", "cidr", "ip", ip_of, 0, 0},
    {".prefixLength", "cidr", "int", prefix_length, 0, 0},
    {".masked", "cidr", "cidr", masked, 0, 0},
    {0},
};

const struct cel_overload *const cel_addresses = overloads;
