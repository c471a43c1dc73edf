"""An application needs no library's headers but ours."""

import re

from workspace import ROOT


def test_public_headers_include_only_the_standard_library():
    reached, pending, foreign = set(), ["MxBase/MxBase.h"], []
    while pending:
        header = pending.pop()
        reached.add(header)
        for included in re.findall(r"^\s*#\s*include\s*(\S+)", (ROOT / header).read_text(), re.MULTILINE):
            if included.startswith('"MxBase/'):
                pending += {included.strip('"')} - reached
            elif not re.fullmatch(r"<[a-z_]+>", included):  # Only the standard library's have no folder or ending.
                foreign.append((header, included))
    assert "MxBase/Pipeline/Result.h" in reached
    assert foreign == []


def test_three_built_in_stages_need_only_the_public_headers():
    for stage in ("Analytics/CountLine", "Analytics/Filter", "Outputs/WriteMot"):
        text = (ROOT / f"MxBase/Stages/{stage}.cpp").read_text()
        assert re.findall(r'#include "(\S+)"', text) == ["MxBase/MxBase.h"], stage
        assert not re.search(r"setup\.(node|diagnostics|models|Output|outputs|disks)\b", text), stage
