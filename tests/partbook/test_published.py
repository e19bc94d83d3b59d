import re

import numpy as np
import pytest

from partbook.published.papers import CLAIMS, CONTENTS, published_table

PAPERS = {"paper": "agarwal-awan-roth-2004.md", "fusion": "garg-agarwal-huang-2002.md"}
PRINTED = {
    "Table 6": "windows points points_per_window parts parts_per_window matched",
    "Table 7": "windows right accuracy",
    "Fusion Table 1": "correct recall false precision",
}


@pytest.mark.parametrize("name", [*(f"Table {n}" for n in range(2, 8)), "Fusion Table 1"])
def test_tables_are_those_of_the_papers(shared, name):
    paper = "fusion" if name.startswith("Fusion") else "paper"
    text = (shared / "papers" / PAPERS[paper]).read_text(encoding="utf-8")
    start = text.index("Detection method" if paper == "fusion" else name.upper())
    lines = re.search(r"(^[^\t\n]+\t\d.*\n)+", text[start:], re.MULTILINE)[0].splitlines()
    table = published_table(name)
    table = table[PRINTED[name].split()] if name in PRINTED else table
    for line, (label, values) in zip(lines, table.iterrows(), strict=True):
        first, *cells = line.split("\t")
        assert type(label)(first) == label
        scales = [100 if "%" in cell else 1 for cell in cells]
        printed = [float(cell.rstrip(" %")) for cell in cells]
        np.testing.assert_allclose(values * scales, printed, rtol=0, atol=0.0051)


def test_claims_are_complete():
    for claim in CLAIMS.values():
        assert claim.section in CONTENTS[claim.paper]["sections"]
        assert claim.test not in ("value", "at least") or claim.values
    assert CLAIMS["many_scales_harder"].values[""] == pytest.approx(0.7708 - 0.4337, abs=1e-4)
    assert CLAIMS["many_scales_harder"].margin() == pytest.approx(0.7708 / 20, abs=1e-4)
