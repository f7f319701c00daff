"""Includes run one way, as docs/architecture.md says."""

import re

from support.daemon import ROOT
from support.manual import page_text


def test_each_folder_includes_only_those_below_it():
    table = re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", page_text("architecture.md"), re.M)
    folders = [folder for folder, _ in table]
    assert folders == ["core", "config", "capture", "gpu", "ipc", "daemon"]
    for folder, below in table[:-1]:
        allowed = {folder, *re.findall(r"`(\w+)`", below)}
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in (".c", ".h", ".cu"):
                used = set(re.findall(r'#include "(\w+)/', path.read_text()))
                assert used <= allowed, path
