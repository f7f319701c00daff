"""Prints the number and the name of each system call that a unit's SystemCallFilter= allows."""

import re
import subprocess
import sys
from pathlib import Path


def expand(words):
    names = set()
    for word in words:
        if word.startswith("@"):
            text = subprocess.check_output(["systemd-analyze", "syscall-filter", word], text=True)
            names |= expand(re.findall(r"^ +([@\w-]+)$", text, re.M))
        else:
            names.add(word)
    return names


allowed = set()
for denies, words in re.findall(r"^SystemCallFilter=(~?)(.*)", Path(sys.argv[1]).read_text(), re.M):
    allowed = allowed - expand(words.split()) if denies else allowed | expand(words.split())
macros = subprocess.check_output(["cc", "-E", "-dM", "-"], input=b"#include <sys/syscall.h>")
for name, number in re.findall(r"#define __NR_(\w+) (\d+)", macros.decode()):
    if name in allowed:
        print(number, name)
