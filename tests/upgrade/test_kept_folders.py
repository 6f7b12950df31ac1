"""Data folders of every release open whole, and those of a later one are refused by name."""

import ctypes
import json
import sqlite3
import struct
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from support.server import ApiError, ogham, wait_until
from support.upkeep import history, ids, undo
from upgrade.keep import KEPT, KEYED_BATCHES, ROWS, keep, server_in

ARCHIVES = sorted(KEPT.glob("*.tar.xz"))
# In a segment and in a log alike, the version follows a magic number of 8 bytes.
VERSION = slice(8, 12)


def unpack(archive, folder):
    with tarfile.open(archive) as opened:
        opened.extractall(folder, filter="data")
    return folder / "ogham-data"


def files_of(data_dir):
    return sorted([*data_dir.glob("deep-storage/**/*.ogham"), *data_dir.glob("push/**/*.log")])


def format_versions(data_dir):
    return {(file.suffix, file.read_bytes()[VERSION]) for file in files_of(data_dir)}


def expect_answers(server):
    answers = json.loads((server.folder / "answers.json").read_text())
    for query, rows in answers["queries"].items():
        assert server.sql(query) == rows, query
    for path, reply in answers["paths"].items():
        assert server.call("GET", path) == reply, path


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_a_kept_folder_opens_whole_and_takes_more(archive, tmp_path):
    data_dir = unpack(archive, tmp_path)
    for segment in data_dir.glob("deep-storage/**/*.ogham"):
        inspection = ogham("segment", "inspect", segment)
        assert inspection.returncode == 0, inspection.stderr

    with server_in(tmp_path) as server:
        expect_answers(server)
        assert ids(server, "typed") == [row["id"] for row in ROWS]
        for key, batch in KEYED_BATCHES.items():
            assert server.push("pushed", batch, key)["duplicate"]
        server.flush("pushed")
        everything = {"type": "interval", "interval": "2024/2025"}
        compaction = {"type": "compact", "ioConfig": {"type": "compact", "inputSpec": everything}}
        server.run_task(compaction | {"dataSource": "rolled"})
        server.restart()
        expect_answers(server)

        assert server.status(history(server, "changed")[0]["task"])["status"] == "SUCCESS"
        undo(server, "changed")
        assert ids(server, "changed") == [1, 3, 4, 5]


def test_the_formats_of_this_release_have_been_kept(tmp_path):
    keep(tmp_path / "now.tar.xz")
    written = format_versions(unpack(tmp_path / "now.tar.xz", tmp_path / "now"))
    assert {suffix for suffix, _ in written} == {".ogham", ".log"}
    kept = [format_versions(unpack(archive, tmp_path / archive.name)) for archive in ARCHIVES]
    assert written in kept, "Run ./dev keep."


@pytest.fixture
def data_dir(tmp_path):
    return unpack(ARCHIVES[-1], tmp_path)


def checksum(content):
    xxh3 = ctypes.CDLL(Path(sys.prefix, "lib/libxxhash.so")).XXH3_64bits
    xxh3.argtypes, xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_int64
    return xxh3(bytes(content), len(content))


def with_version_99(file):
    content = bytearray(file.read_bytes())
    content[VERSION] = struct.pack("<I", 99)
    return content


def change_store(data_dir, statement, *values):
    with closing(sqlite3.connect(data_dir / "metadata.sqlite")) as store, store:
        assert store.execute(statement, values).rowcount == 1


def test_a_newer_metadata_store_is_refused(data_dir):
    change_store(data_dir, "INSERT INTO ogham_schema (version) VALUES (9999)")
    before = {file: file.read_bytes() for file in files_of(data_dir)}
    refusal = ogham("serve", "--port", 0, "--data-dir", data_dir)
    assert refusal.returncode == 1
    assert "schema version 9999" in refusal.stderr
    assert "Run a newer Ogham" in refusal.stderr
    assert {file: file.read_bytes() for file in files_of(data_dir)} == before


def test_a_newer_segment_is_refused_and_the_others_are_served(data_dir, tmp_path):
    segment = min(data_dir.glob("deep-storage/segments/rolled/**/*.ogham"))
    old, new = segment.read_bytes(), with_version_99(segment)
    segment.write_bytes(new)
    rehash = "UPDATE ogham_files SET content_hash = ? WHERE content_hash = ?"
    change_store(data_dir, rehash, checksum(new), checksum(old))

    with server_in(tmp_path) as server:
        with pytest.raises(ApiError, match="rolled_2024-03-01"):
            server.sql("SELECT SUM(longSum) FROM rolled")
        wait_until(lambda: "Its format is version 99" in server.log.read_text())
        assert ids(server, "changed") == [1, 4, 5]
    assert segment.read_bytes() == new


def test_a_newer_log_is_refused_and_left_as_it_is(data_dir, tmp_path):
    log = max(data_dir.glob("push/**/*.log"))
    new = with_version_99(log)
    new[32:40] = struct.pack("<q", checksum(new[:32]))
    log.write_bytes(new)

    with server_in(tmp_path) as server:
        with pytest.raises(ApiError, match="format version 99, which needs a newer Ogham"):
            server.push("pushed", [{"page": "help"}])
        assert ids(server, "changed") == [1, 4, 5]
    assert log.read_bytes() == new
