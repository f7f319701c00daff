"""Reading the README and the manual, so that tests run the very text that users see."""

import re

from support.daemon import ROOT

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def page_text(page):
    return PAGES[page].read_text()


def blocks(page):
    """What lies between each pair of fences."""
    fenced = re.findall(r"^ *(```|~~~).*\n((?:.*\n)*?) *\1", page_text(page), re.M)
    return [block for _, block in fenced]


def example(page, words):
    """The page's one block that has these words.

    A call with literal arguments claims the block; test_manual.py fails for one with no claim.
    """
    found = [block for block in blocks(page) if words in block]
    assert len(found) == 1, f"{len(found)} blocks of {page} have {words!r}"
    return found[0]


def commands(block):
    """A shell block's commands, each with the lines that continue it."""
    return re.split(r"(?<![|\\])\n", block.strip())


def adapt(text, changes):
    """Puts the test's own ports, paths and counts in place of the page's."""
    for old, new in changes.items():
        assert old in text, f"the example no longer has {old!r}"
        text = text.replace(old, str(new))
    return text
