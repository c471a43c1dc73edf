"""Prints the reference page of the C++ or the Python API, from the source. scripts/update-docs runs it."""

import ast
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "MxBase/Python/mxbase"
# From such a line to the end of its class.
_HIDDEN = r"^( *)(?: (?:private|protected):|  /// The rest is for the library's own use\.)\n.*?(?=^\1};)"
_NOISE = r"^(#pragma|#include|namespace MxBase \{|}  // namespace MxBase|(class|struct) \w+;).*\n"


def cpp_sections() -> dict[str, str]:
    sections: dict[str, str] = {}
    pending = ["MxBase/MxBase.h"]
    while pending:
        header = pending.pop()
        text = (ROOT / header).read_text()
        pending += set(re.findall(r'#include "(.+)"', text)) - sections.keys()
        text = re.sub(_NOISE, "", re.sub(_HIDDEN, "", text, flags=re.M | re.S), flags=re.M)
        sections[header] = re.sub(r"\n+(?=\n\n|\n *};)", "", text).strip()
    del sections["MxBase/MxBase.h"]
    return sections


def _stub(node: ast.stmt) -> ast.stmt:
    if isinstance(node, ast.FunctionDef):
        node.body = node.body[:1] if ast.get_docstring(node) else [ast.Expr(ast.Constant(...))]
    if isinstance(node, ast.ClassDef):
        hidden = r"_[a-z]|__(repr|post_init|del)__"
        node.body = [_stub(part) for part in node.body if not re.match(hidden, getattr(part, "name", ""))]
    return node


def python_sections() -> dict[str, str]:
    sections: dict[str, str] = {}
    for imported in ast.parse((PACKAGE / "__init__.py").read_text()).body:
        if isinstance(imported, ast.ImportFrom) and imported.module != "mxbase._native":
            module = ast.parse((PACKAGE / f"{str(imported.module).removeprefix('mxbase.')}.py").read_text())
            defined = {getattr(node, "name", ""): node for node in module.body}
            sections |= {name.name: ast.unparse(_stub(defined[name.name])) for name in imported.names}
    return sections


if __name__ == "__main__":
    language = sys.argv[1]
    title, sections = ("C++", cpp_sections()) if language == "cpp" else ("Python", python_sections())
    start = '`#include "MxBase/MxBase.h"`' if language == "cpp" else "`import mxbase`"
    print(f"# The {title} API\n\nThis page is generated from the source. {start} gives all of it.")
    for name, code in sorted(sections.items()):
        print(f"\n## {name.removeprefix('MxBase/')}\n\n```{language}\n{code}\n```")
