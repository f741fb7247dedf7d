"""Every link in the README and the manual leads to a file of the project, and to a heading if it names one."""

import re

import pytest

from lab import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if re.match(r"\w+:", link):  # nothing is fetched
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_broken_links_are_found(tmp_path):
    (tmp_path / "other.md").write_text("# Format, `v1`\n```\n# a comment\n```\n")
    sound = ["other.md", "other.md#format-v1", "#here", "https://example.test/page#part"]
    broken = ["missing.md", "other.md#here", "other.md#a-comment", "#format-v1"]
    page = tmp_path / "page.md"
    page.write_text("## Here\n`[code](no.md)`\n" + "\n".join(f"[text]({link})" for link in sound + broken))

    assert list(broken_links(page)) == broken
