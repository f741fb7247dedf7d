// simdjson behind C functions.
#include <charconv>
#include <simdjson.h>

extern "C" {
#include "codec/format/json.h"
}

namespace
{

using simdjson::dom::element;
using simdjson::dom::element_type;

template <typename Number> void set_number(doc *node, Number number)
{
    char text[32];

    node->type = DOC_NUMBER;
    doc_set_text(node, text, static_cast<size_t>(std::to_chars(text, text + sizeof text, number).ptr - text));
}

doc *convert(document *owner, doc *parent, const char *key, element value, uint32_t &tokens)
{
    doc *node = doc_add(owner, parent, key, DOC_NULL);

    node->token = tokens;
    tokens += key ? 2 : 1;
    switch (value.type()) {
    case element_type::OBJECT:
        node->type = DOC_MAP;
        for (auto member : simdjson::dom::object(value))
            convert(owner, node, arena_copy(&owner->arena, member.key.data(), member.key.size()),
                    member.value, tokens);
        break;
    case element_type::ARRAY:
        node->type = DOC_LIST;
        for (element item : simdjson::dom::array(value))
            convert(owner, node, nullptr, item, tokens);
        break;
    case element_type::STRING:
        node->type = DOC_STRING;
        doc_set_text(node, value.get_c_str().value_unsafe(), value.get_string_length().value_unsafe());
        break;
    case element_type::INT64:
        set_number(node, value.get_int64().value_unsafe());
        break;
    case element_type::UINT64:
        set_number(node, value.get_uint64().value_unsafe());
        break;
    case element_type::DOUBLE:
        set_number(node, value.get_double().value_unsafe());
        break;
    case element_type::BOOL:
        node->type = DOC_BOOL;
        node->truth = value.get_bool().value_unsafe();
        node->text = node->truth ? "true" : "false";
        node->length = strlen(node->text);
        break;
    case element_type::NULL_VALUE:
        break;
    }
    return node;
}

// The result lasts as long as `own`, and until the next call.
simdjson::simdjson_result<element> parse(simdjson::dom::parser &own, const char *text, size_t length)
{
    // A parser keeps buffers many times the size of its largest input, so only small inputs share one.
    constexpr size_t most_shared_bytes = 256 << 10;
    thread_local simdjson::dom::parser shared;
    simdjson::dom::parser &parser = length > most_shared_bytes ? own : shared;
    simdjson::error_code code = length > 0 ? simdjson::SUCCESS : simdjson::EMPTY;

    if (!code && parser.max_depth() != DOC_DEPTH_LIMIT)
        code = parser.allocate(std::max(length, most_shared_bytes), DOC_DEPTH_LIMIT);
    if (code)
        return code;
    return parser.parse(text, length);
}

} // namespace

bool json_is_valid(const char *text, size_t length)
{
    simdjson::dom::parser own;

    return !parse(own, text, length).error();
}

doc *json_parse(document *owner, const char *text, size_t length, error *err)
{
    simdjson::dom::parser own;
    element root;
    uint32_t tokens = 0;
    simdjson::error_code code = parse(own, text, length).get(root);

    if (code == simdjson::DEPTH_ERROR)
        error_set(err, "nested more than %d levels deep", DOC_DEPTH_LIMIT);
    else if (code)
        error_set(err, "malformed JSON: %s", simdjson::error_message(code));
    return code ? nullptr : convert(owner, nullptr, nullptr, root, tokens);
}
