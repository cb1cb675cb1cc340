"""A damaged saved model gives an InputError, or opens as it was."""

import json
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

import evomine as em
from evomine.base.archive import read_archive, write_archive

TESTS = Path(__file__).parents[1]
SAVED = [
    TESTS / "classify/format_1.evomine",
    TESTS / "rules/saved_format_1.npz",
    TESTS / "forecast/saved/room_1.npz",
    TESTS / "patterns/format_1.npz",
]


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.parent.name)
def test_changed_bytes(path, write, rng):
    whole = path.read_bytes()
    expected = repr(em.load(path))
    # The zip's own directory is at the end.
    for place in [*rng.integers(0, len(whole), 40), *rng.integers(len(whole) - 400, len(whole), 80)]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << int(rng.integers(8))
        with suppress(em.InputError):
            assert repr(em.load(write(bytes(damaged)))) == expected
    with pytest.raises(em.InputError):
        em.load(write(whole[:-30]))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.parent.name)
def test_an_edited_header_or_a_lost_array(path, tmp_path):
    write_archive(tmp_path / "saved", read_archive(path))
    with zipfile.ZipFile(tmp_path / "saved") as file:
        members = {name: file.read(name) for name in file.namelist()}
    header = json.loads(members["evomine.json"])
    edits = [
        {"evomine.json": json.dumps(header | {"fields": header["fields"] | {name: [{}]}})} for name in header["fields"]
    ]
    for edit in [*edits, *({name: None} for name in members)]:
        with zipfile.ZipFile(tmp_path / "edited", "w") as file:
            for name, content in (members | edit).items():
                if content is not None:
                    file.writestr(name, content)
        with pytest.raises(em.InputError, match="damaged"):
            em.load(tmp_path / "edited")
