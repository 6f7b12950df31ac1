"""`ogham backup` and `ogham restore`."""

import json
import shutil
import subprocess
from contextlib import closing

import pytest

from scripts.cluster import OGHAM
from support.server import Server, ogham
from support.upkeep import ids, load
from support.uploads import Lease

RULES = [{"type": "loadForever", "tieredReplicants": {"_default_tier": 1}}]
EXPECTED = [*range(100), 101, 103, 200]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("source")) as server:
        month = {1: [101], 2: [102], 3: [103]}
        load(server, "t", month, segmentGranularity="month")
        load(server, "t", {4: range(100)}, tuning={"maxRowsPerSegment": 2})
        server.run_sql(
            "REPLACE INTO t OVERWRITE WHERE __time >= TIMESTAMP '2024-03-02' AND "
            "__time < TIMESTAMP '2024-03-03' SELECT * FROM t WHERE id < 0 PARTITIONED BY DAY"
        )
        server.push("t", [{"__time": "2024-04-01", "id": 200}], key="once")
        server.flush("t")
        server.push("t", [{"__time": "2024-04-01", "id": 201}])  # Not published.
        server.request("POST", "/druid/coordinator/v1/rules/t", RULES)
        done = server.cli("backup", "backup")
        assert "1 datasource in 52 segments" in done.stdout, done.stderr
        yield server


def test_a_restored_server_has_the_rows_and_rules_and_goes_on(source, tmp_path):
    assert ogham("restore", source.folder / "backup", cwd=tmp_path).returncode == 0
    with Server(tmp_path) as server:
        assert ids(server, "t") == EXPECTED
        assert server.call("GET", "/druid/coordinator/v1/rules/t")[0]["tieredReplicants"] == {
            "_default_tier": 1
        }
        server.push("t", [{"__time": "2024-04-01", "id": 200}], key="once")
        server.push("t", [{"__time": "2024-04-01", "id": 202}])
        server.flush("t")
        assert ids(server, "t") == [*EXPECTED, 202]
        assert "Another Ogham" in ogham("restore", source.folder / "backup", cwd=tmp_path).stderr
    assert "data of its own" in ogham("restore", source.folder / "backup", cwd=tmp_path).stderr


def test_only_their_owner_can_enter_a_backup_or_a_data_folder(source):
    for folder in (source.folder / "backup", source.data_dir):
        assert folder.stat().st_mode & 0o777 == 0o700


def test_a_later_backup_copies_only_what_is_missing_or_damaged(source, tmp_path):
    backup = shutil.copytree(source.folder / "backup", tmp_path / "backup")
    file = next((backup / "files").iterdir())
    file.write_bytes(bytes(reversed(file.read_bytes())))
    assert "is damaged. Nothing was restored" in ogham("restore", backup, cwd=tmp_path).stderr
    assert "copying 1 file." in source.cli("backup", backup).stdout
    assert ogham("restore", backup, cwd=tmp_path).returncode == 0
    assert "holds other things" in source.cli("backup", tmp_path).stderr


def test_a_manifest_that_is_damaged_or_too_new_is_refused(source, tmp_path):
    text = (source.folder / "backup/manifest.jsonl").read_text()
    for old, new, complaint in [
        ('"oghamBackup":1', '"oghamBackup":2', "has format 2"),
        ('"partition":1', '"partition":7', "checksum"),
    ]:
        (tmp_path / "manifest.jsonl").write_text(text.replace(old, new))
        assert complaint in ogham("restore", tmp_path, cwd=tmp_path).stderr


def test_a_restore_that_is_killed_shows_nothing_and_can_be_repeated(source, tmp_path):
    backup = shutil.copytree(source.folder / "backup", tmp_path / "backup")
    manifest = json.loads((backup / "manifest.jsonl").read_text().splitlines()[1])
    files = [segment["file"] for segment in manifest["segments"] if "file" in segment]
    with (
        closing(Lease(backup / "files/{hash:016x}-{size}.ogham".format(**files[30]))) as lease,
        subprocess.Popen([OGHAM, "restore", backup], cwd=tmp_path) as restoring,
    ):
        lease.wait_for_reader()
        restoring.kill()
    storage = tmp_path / "ogham-data/deep-storage"
    assert len(list(storage.rglob("*.ogham"))) == 30
    assert len(list(storage.glob("installations/*"))) == 1  # Which keeps others' clean-up off.
    with Server(tmp_path) as server:
        assert ids(server, "t") == []
        server.stop()
        assert ogham("restore", backup, cwd=tmp_path).returncode == 0
        server.start()
        assert ids(server, "t") == EXPECTED
    assert len(list(storage.rglob("*.ogham"))) == len(files)
