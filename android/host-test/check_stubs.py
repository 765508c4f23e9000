"""Checks the compiled stubs against the platform's own API file, api/current.txt.

usage: check_stubs.py CLASSES_DIR CURRENT_TXT
"""

import re
import subprocess
import sys
from pathlib import Path


def plain(declaration: str) -> str:
    """One spelling for javap and the API file: no annotations, packages or outer classes."""
    declaration = re.sub(
        r"@[\w.]+(\([^)]*\))? ?|//.*|^\s*(ctor|method|field|enum_constant) ", "", declaration
    )
    declaration = re.sub(r"(\w+[.$])+(?=[A-Z])", "", declaration)
    return " ".join(declaration.replace(";", "").split())


def platform_members(api: str) -> set[tuple[str, str]]:
    members, package, owner = set(), "", ""
    for line in api.splitlines():
        if found := re.match(r"package (?:.* )?([\w.]+) \{", line):
            package = found[1]
        elif found := re.match(r"  \S.*\b(?:class|enum|interface) ([\w.]+)", line):
            owner = f"{package}.{found[1]}"
        elif line.startswith("    "):
            members.add((owner, plain(line)))
    return members


def stub_members(classes: Path) -> list[tuple[str, str]]:
    listing = subprocess.check_output(
        ["javap", "-public", "-constants", *classes.rglob("*.class")], text=True
    )
    members, owner = [], None
    for line in listing.splitlines():
        if found := re.match(r"(public )?(?:\w+ )*(?:class|interface) ([\w.$]+)", line):
            owner = found[1] and found[2].replace("$", ".")
        elif owner and line.startswith("  "):
            member, simple_name = plain(line), owner.rsplit(".", 1)[1]
            is_compilers = member == f"public {simple_name}()" or re.search(r" (values|valueOf)\(", member)
            if not is_compilers:
                members.append((owner, member))
    return members


def main() -> None:
    stubs, platform = (
        stub_members(Path(sys.argv[1])),
        platform_members(Path(sys.argv[2]).read_text()),
    )
    unknown = [f"{owner}: {member}" for owner, member in stubs if (owner, member) not in platform]
    if unknown or not stubs:
        sys.exit("not in the platform's API:\n" + "\n".join(unknown))
    print(f"all {len(stubs)} stubbed members are in the platform's API")


if __name__ == "__main__":
    main()
