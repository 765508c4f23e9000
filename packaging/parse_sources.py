"""Fails on a syntax error in any of the Kotlin or Swift files given. It sees no type errors."""

import sys
from pathlib import Path

import tree_sitter_kotlin
import tree_sitter_swift
from tree_sitter import Language, Node, Parser

GRAMMARS = {".kt": tree_sitter_kotlin, ".kts": tree_sitter_kotlin, ".swift": tree_sitter_swift}


def first_error(node: Node) -> Node:
    return next((first_error(child) for child in node.children if child.has_error), node)


def main() -> None:
    paths, errors = [Path(argument) for argument in sys.argv[1:]], []
    for path in paths:
        root = Parser(Language(GRAMMARS[path.suffix].language())).parse(path.read_bytes()).root_node
        if root.has_error:
            errors.append(f"{path}:{first_error(root).start_point.row + 1}: syntax error")
    if errors or not paths:
        sys.exit("\n".join(errors) or "no files were given")
    print(f"parsed {len(paths)} files")


if __name__ == "__main__":
    main()
