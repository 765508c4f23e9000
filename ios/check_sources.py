"""Checks the Swift against facerec.h, and the privacy manifest against the library's imports.

usage: check_sources.py IMPORTS_FILE
"""

import plistlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

IOS = Path(__file__).resolve().parent
SOURCES = IOS / "Sources/FaceRec"
# Each Swift enum that repeats the header's numbers, and its constants' prefix there.
ENUMS = {
    "Code": "",
    "Hint": "HINT_",
    "Liveness": "LIVENESS_",
    "Outcome": "OUTCOME_",
    "Reason": "REASON_",
    "Verdict": "VERDICT_",
}
# The C functions that Apple wants a reason for, by category.
NEEDS_A_REASON = {
    "FileTimestamp": r"[fl]?stat(at)?|f?getattrlist(at|bulk)?",
    "SystemBootTime": r"mach_absolute_time",
    "DiskSpace": r"f?statv?fs",
}


def code_of(*paths: Path) -> str:
    return re.sub(r"//.*", "", "\n".join(path.read_text() for path in paths))


def calls(code: str) -> Iterator[tuple[str, int]]:
    """Each C function that is called or declared, with its number of arguments."""
    for found in re.finditer(r"\b(facerec_\w+)\(", code):
        depth, outermost = 1, ""
        for character in code[found.end() :]:
            depth += (character == "(") - (character == ")")
            if depth == 0:
                break
            outermost += character if depth == 1 else ""
        yield found[1], 0 if outermost in ("", "void") else outermost.count(",") + 1


def header_faults(header: str, swift: str) -> Iterator[str]:
    name = re.compile(r"\b(?:facerec|FACEREC)_\w+|(?<=\.)[a-z0-9]+(?:_[a-z0-9]+)+\b")
    for unknown in set(name.findall(swift)) - set(re.findall(r"\w+", header)):
        yield f"{unknown} is not in the header"
    declared = dict(calls(header))
    for function, count in calls(swift):
        if declared.get(function, count) != count:
            yield f"{function} takes {declared[function]} arguments, not {count}"
    numbers = dict(re.findall(r"FACEREC_(\w+) (?:= )?(\d+)", header))
    for enum, prefix in ENUMS.items():
        body = re.search(rf"enum {enum}: .*?\}}", swift, re.DOTALL)[0]
        cases = re.findall(r"case (\w+) = (\d+)", body)
        found = {prefix + re.sub("([A-Z])", r"_\1", case).upper(): number for case, number in cases}
        wanted = {
            name: number
            for name, number in numbers.items()
            if name in found or (prefix and name.startswith(prefix))
        }
        if not found or found != wanted:
            yield f"{enum} differs from the header in {sorted(found.items() ^ wanted.items())}"


def privacy_faults(imports: list[str]) -> Iterator[str]:
    entries = plistlib.loads((SOURCES / "PrivacyInfo.xcprivacy").read_bytes())["NSPrivacyAccessedAPITypes"]
    declared = {
        entry["NSPrivacyAccessedAPIType"] for entry in entries if entry["NSPrivacyAccessedAPITypeReasons"]
    }
    for category, functions in NEEDS_A_REASON.items():
        used = [name for name in imports if re.fullmatch(f"_({functions})", name)]
        if used and f"NSPrivacyAccessedAPICategory{category}" not in declared:
            yield f"the privacy manifest gives no reason for {used}"


def main() -> None:
    header, swift = code_of(IOS.parent / "include/facerec.h"), code_of(*SOURCES.glob("*.swift"))
    faults = [*header_faults(header, swift), *privacy_faults(Path(sys.argv[1]).read_text().split())]
    if faults:
        sys.exit("\n".join(faults))
    print("the Swift agrees with the header, and the privacy manifest with the imports")


if __name__ == "__main__":
    main()
