import hashlib
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data import simulated

HOSTILE = '<img src=x onerror="alert(1)">$\\frac$ {{7*7}}'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.pieces = set(), [], []
        self.feed(path.read_text("utf-8"))
        self.text = " ".join(self.pieces)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.pieces.append(text)


def test_a_report_is_self_contained_and_in_order_and_keeps_names_as_text(tmp_path):
    file, out = tmp_path / "room.csv", tmp_path / "room.html"
    pd.DataFrame(simulated.room_temperature()).iloc[:, :1].set_axis([HOSTILE], axis=1).to_csv(file, index_label="time")
    report = em.write_report(file, out)
    page, sentence = Page(out), em.summarize(file).table["text"][0]
    assert [section.heading for section in report.sections] == ["Summaries", f"Patterns in {HOSTILE}", "Rules"]
    assert f"Patterns in {HOSTILE}" in page.text
    assert not page.tags & {"script", "iframe", "object"}
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert sum(link.startswith("data:image/png") for link in page.links) >= 3
    checksum = hashlib.sha256(file.read_bytes()).hexdigest()
    assert page.text.index(sentence) < page.text.index("Each series with its trends") < page.text.index(checksum)
    assert str(tmp_path) not in page.text


def test_a_table_of_unordered_rows_gets_rules_and_no_trends(tmp_path, rng):
    size = rng.normal(size=300)
    table = pd.DataFrame({"size": size, "weight": size + rng.normal(0, 0.5, 300), "noise": rng.normal(size=300)})
    series, rules = em.write_report(table, tmp_path / "r.html").sections
    assert series.result is None
    assert "do not follow on" in Page(tmp_path / "r.html").text
    assert rules.result.table["text"][0] in Page(tmp_path / "r.html").text


def test_a_report_never_overwrites_its_input_and_leaves_nothing_if_it_fails(tmp_path):
    (file := tmp_path / "data.html").write_text("a\n1\n2\n")
    with pytest.raises(em.InputError, match="would overwrite the input"):
        em.write_report(file, tmp_path / "." / "data.html")
    with pytest.raises(em.InputError, match="no column 'b'"):
        em.write_report(pd.DataFrame({"a": np.arange(9.0)}), tmp_path / "r.html", columns="b")
    assert [path.name for path in tmp_path.iterdir()] == ["data.html"]


def test_a_batch_index_keeps_names_as_text(tmp_path):
    em.run_batch("summarize", {HOSTILE: [], "fine": np.sin(np.arange(120) / 5)}, out=tmp_path)
    page = Page(tmp_path / "index.html")
    assert HOSTILE in page.text
    assert "1 done, 1 failed" in page.text
    assert page.links == ["data:,", "manifest.json"]
