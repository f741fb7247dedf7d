"""Runs the public CEL conformance tests, tests/simple/testdata of github.com/google/cel-spec, through berth."""

import argparse
import codecs
import json
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Message = defaultdict[str, list[Any]]
Value = tuple[str, Any]

TOKEN = re.compile(
    r"""#[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\[[\w.]+(?:/[\w.]+)?\](?=\s*:?\s*[{<])|[-+.\w]+|\S"""
)
NOT_IN_KUBERNETES = {"block_ext", "encoders_ext", "math_ext"}
PROTOBUF = re.compile(
    r"TestAllTypes|cel\.expr\.conformance|google\.protobuf\.\w+ ?\{|object_value|enum_value|message_type"
)


def read_message(tokens: list[str]) -> Message:
    """Reads protobuf's text format from the end of a reversed list. A string becomes bytes."""
    message: Message = defaultdict(list)
    while tokens and (name := tokens.pop()) not in ("}", ">"):
        if name in (",", ";"):
            continue
        if tokens[-1] == ":":
            tokens.pop()
        if tokens[-1] != "[":
            message[name].append(read_field(tokens))
            continue
        while tokens.pop() != "]" and tokens[-1] != "]":
            message[name].append(read_field(tokens))
        if tokens[-1] == "]":
            tokens.pop()
    return message


def read_field(tokens: list[str]) -> Any:
    if tokens[-1] in ("{", "<"):
        tokens.pop()
        return read_message(tokens)
    if tokens[-1][0] not in "\"'":
        return tokens.pop()
    text = b""
    while tokens and tokens[-1][0] in "\"'":
        text += re.sub(rb"\\([0-7]{1,3}|x\w\w|u\w{4}|U\w{8}|.)", unescape, tokens.pop()[1:-1].encode())
    return text


def unescape(escape: re.Match[bytes]) -> bytes:
    return codecs.decode(escape[0].replace(b"\\?", b"?"), "unicode_escape").encode(
        "utf-8" if escape[1][:1] in b"uU" else "latin-1"
    )


def only_field(message: Message) -> tuple[str, Any]:
    name, values = next(iter(message.items()))
    return name.removesuffix("_value").removesuffix("64"), values[0]


def literal(value: Message) -> str:
    kind, content = only_field(value)
    if kind == "list":
        return "[" + ",".join(map(literal, content["values"])) + "]"
    if kind == "map":
        return "{" + ",".join(f"{literal(e['key'][0])}:{literal(e['value'][0])}" for e in content["entries"]) + "}"
    if kind in ("string", "bytes"):
        return kind + "(b'" + "".join(f"\\x{byte:02x}" for byte in content) + "')"
    return "null" if kind == "null" else f"{kind}('{content}')"


def expected(value: Message) -> Value:
    kind, content = only_field(value)
    match kind:
        case "list":
            return kind, [expected(item) for item in content["values"]]
        case "map":
            return kind, sorted((expected(e["key"][0]), expected(e["value"][0])) for e in content["entries"])
        case "int" | "uint":
            return kind, int(content, 0)
        case "double":
            return kind, repr(float(content))
        case "bool":
            return kind, content == "true"
        case "type":
            return kind, content.decode()
        case "null":
            return "null_type", None
    return kind, content


def received(kind: str, content: Any) -> Value:
    match kind:
        case "list":
            return kind, [received(*item) for item in content]
        case "map":
            items = [received(*item) for item in content]
            return kind, sorted(zip(items[::2], items[1::2], strict=True))
        case "double":
            return kind, repr(float.fromhex(content))
        case "string" | "bytes" | "error" | "refusal":
            return kind, bytes.fromhex(content)
    return kind, content


def passes(test: Message, result: Value) -> bool:
    """The data's error texts are only examples. Refusing an expression does not count as its error."""
    if test["eval_error"] or test["any_eval_errors"]:
        return result[0] == "error"
    values = test["value"] or [value for typed in test["typed_result"] for value in typed["result"]]
    return result == (expected(values[0]) if values else ("bool", True))


def cases(path: Path) -> Iterator[tuple[str, Message]]:
    tokens = [token for token in TOKEN.findall(path.read_text()) if not token.startswith("#")]
    for section in read_message(tokens[::-1])["section"]:
        for test in section["test"]:
            yield f"{path.stem}/{section['name'][0].decode()}/{test['name'][0].decode()}", test


def applies(name: str, test: Message) -> bool:
    """Selectors have no protobuf messages and no containers, and are always evaluated."""
    needs_more = PROTOBUF.search(repr(test)) or test["container"] or test["check_only"]
    return name.split("/")[0] not in NOT_IN_KUBERNETES and not needs_more


def request(test: Message) -> str:
    words = ["unchecked" if test["disable_check"] == ["true"] else "checked", test["expr"][0].hex()]
    for binding in test["bindings"]:
        words += [binding["key"][0].decode(), literal(binding["value"][0]["value"][0]).encode().hex()]
    return " ".join(words) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evaluator")
    parser.add_argument("testdata", type=Path)
    parser.add_argument("--failures", action="store_true", help="show each failure")
    options = parser.parse_args()

    every = [case for path in sorted(options.testdata.glob("*.textproto")) for case in cases(path)]
    if not every:
        parser.error(f"{options.testdata} has no tests")
    chosen = [case for case in every if applies(*case)]
    requests = "".join(request(test) for _, test in chosen)
    answers = subprocess.run([options.evaluator], input=requests, stdout=subprocess.PIPE, text=True, check=True).stdout
    passed: Counter[str] = Counter()
    for (name, test), answer in zip(chosen, answers.splitlines(), strict=True):
        result = received(*json.loads(answer))
        if passes(test, result):
            passed[name.split("/")[0]] += 1
        elif options.failures:
            print(f"{name}: {test['expr'][0].decode()!r} gave {result}")
    for file, count in Counter(name.split("/")[0] for name, _ in chosen).items():
        print(f"{file:16}{passed[file]:5} of {count}")
    print(f"{'all':16}{passed.total():5} of {len(chosen)}; {len(every) - len(chosen)} more do not apply to selectors")


if __name__ == "__main__":
    main()
