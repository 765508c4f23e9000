#!/usr/bin/env python3
"""Find the hottest kind of loop in a built program, and run it through llvm-mca's models of processors.

usage: model_loops.py PROGRAM INSTRUCTION CPU...
       model_loops.py "$(benches/build-static)" sdot neoverse-n1

The loop is the innermost one with the most of INSTRUCTION. Needs Debian's llvm-19. A model has no caches.
"""

import re
import subprocess
import sys


def innermost_loop(program: str, instruction: str) -> list[str]:
    listing = subprocess.run(
        ["llvm-objdump-19", "-d", "--no-show-raw-insn", program], check=True, capture_output=True, text=True
    ).stdout
    code = [
        (int(at, 16), text)
        for at, text in re.findall(r"^ *([0-9a-f]+):\s+([^<#\n]*(?:#[-0-9][^</\n]*)?)", listing, re.M)
    ]
    index = {at: number for number, (at, _) in enumerate(code)}
    loops, last_end = [], -1
    for end, (at, text) in enumerate(code):
        jump = re.fullmatch(r"(?:j\w+|b|b\.\w+|cbn?z\s+\w+,)\s+0x([0-9a-f]+)\s*", text)
        start = index.get(int(jump[1], 16), end) if jump else end
        if start < end and at > code[start][0]:
            if start > last_end:
                loops.append([line for _, line in code[start : end + 1]])
            last_end = end
    return max(loops, key=lambda loop: (sum(line.startswith(instruction) for line in loop), -len(loop)))


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    program, instruction, *cpus = sys.argv[1:]
    loop = innermost_loop(program, instruction)
    count, spills = (
        sum(bool(re.search(p, line)) for line in loop) for p in (f"^{instruction}", r"\[sp|\(%rsp")
    )
    print(f"{len(loop)} instructions, {count} {instruction}, {spills} that touch the stack")
    source = "top:\n" + "\n".join(re.sub(r"(?<=\s)0x[0-9a-f]+\s*$", "top", line) for line in loop)
    options = (
        ["-mtriple=x86_64"] if instruction.startswith("v") else ["-mtriple=aarch64", "-mattr=+dotprod,+i8mm"]
    )
    for cpu in cpus:
        command = ["llvm-mca-19", *options, f"-mcpu={cpu}", "-iterations=200"]
        report = subprocess.run(command, input=source, check=True, capture_output=True, text=True).stdout
        cycles = int(re.findall(r"Total Cycles:\s+(\d+)", report)[0]) / 200
        print(f"{cpu}: {cycles:.1f} cycles, {count / cycles:.2f} {instruction} a cycle")


if __name__ == "__main__":
    main()
