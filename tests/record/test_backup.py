import errno
import shutil

import pytest

from gcsd.model.checkpoint import MANIFEST, WEIGHTS, Manifest
from gcsd.study.answers import stored_answers
from gcsd.study.backup import snapshots
from gcsd.study.record import Record, close_records, delete_conversation, open_record
from gcsd.study.rows import Rating
from gcsd.wording import GcsdError
from tests.record.helpers import holding, reply, rows, score, start


@pytest.fixture
def bucket(home, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("bucket")
    monkeypatch.setenv("GCSD_BACKUP", str(folder))
    monkeypatch.setattr("gcsd.study.record.BACKUP_SECONDS", 3600)  # The tests say when a snapshot is taken.
    return folder


def collect(db, rater="Ann"):
    score(db, reply(db, start(db)), rater=rater)


def raters(db):
    return sorted(rating.rater for rating in stored_answers(db, Rating))


def lose_disk(home):
    close_records()
    shutil.rmtree(home)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def train(home, name, weights=b"weights"):
    folder = home / "checkpoints" / name
    folder.mkdir(parents=True)
    (folder / WEIGHTS).write_bytes(weights)
    (folder / MANIFEST).write_text(Manifest(base="base", lora_rank=4).model_dump_json())
    return folder


def test_an_empty_disk_gets_everything_back(home, bucket):
    collect(open_record())
    folder = train(home, "ours")
    lose_disk(home)
    assert len(rows(bucket / "annotations" / "ratings.csv")) == 1
    collect(open_record(), "Bob")
    lose_disk(home)
    assert raters(open_record()) == ["Ann", "Bob"] and open_record().problems() == []
    assert len(rows(home / "annotations" / "ratings.csv")) == 2
    assert (folder / WEIGHTS).read_bytes() == b"weights"


def test_what_was_deleted_leaves_the_backup(home, bucket):
    record = open_record()
    room = start(record, "Private words")
    for _ in range(3):
        score(record, reply(record, room, "Private reply"))
        record.back_up()
    assert len(holding(bucket, "Private")) == 5
    delete_conversation(record, room)
    assert holding(bucket, "Private") == []


def test_a_deleted_checkpoint_leaves_the_backup_and_a_lost_one_returns(home, bucket):
    deleted, kept = train(home, "deleted"), train(home, "kept")
    open_record()
    shutil.rmtree(deleted)
    close_records()
    shutil.rmtree(home / "checkpoints")
    open_record()
    assert kept.exists() and not deleted.exists()
    assert [path.name for path in (bucket / "checkpoints").iterdir()] == ["kept"]


def test_a_torn_snapshot_gives_way_to_the_one_before(home, bucket):
    collect(open_record())
    open_record().back_up()
    collect(open_record(), "Bob")
    lose_disk(home)
    newest = snapshots(bucket)[0].path
    newest.write_bytes(newest.read_bytes()[:5000])
    assert raters(open_record()) == ["Ann"] and open_record().problems() == []


@pytest.mark.parametrize("fault", ["unreadable", "all torn", "only files"])
def test_a_failed_restore_changes_nothing_and_can_be_retried(home, bucket, monkeypatch, fault):
    collect(open_record())
    lose_disk(home)
    good = contents(bucket)

    def unreadable(*_):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as patch:
        if fault == "unreadable":
            patch.setattr(shutil, "copyfile", unreadable)
        for snapshot in snapshots(bucket):
            if fault == "all torn":
                snapshot.path.write_bytes(b"torn")
            elif fault == "only files":
                snapshot.path.unlink()
        before = contents(bucket)
        for _ in range(2):
            with pytest.raises(GcsdError, match="could not be restored"):
                open_record()
        assert contents(bucket) == before
    for path, content in good.items():
        path.write_bytes(content)
    assert raters(open_record()) == ["Ann"]


@pytest.mark.parametrize("stranger", ["another", "older"])
def test_another_or_an_older_database_never_overwrites_the_backup(home, bucket, tmp_path_factory, stranger):
    other = tmp_path_factory.mktemp("other") / "annotations"
    open_record()
    close_records()
    if stranger == "older":
        shutil.copytree(home / "annotations", other)
    else:
        Record(other).close()  # As when the bucket was not mounted at first.
    collect(open_record())
    close_records()
    before = contents(bucket)
    record = Record(other, bucket)
    collect(record, "Bob")
    record.close()
    assert "will not be overwritten" in record.problems()[0].en
    assert contents(bucket) == before


def test_a_space_that_is_being_replaced_loses_nothing_from_either_copy(home, bucket, tmp_path_factory):
    old = open_record()
    collect(old)
    old.back_up()
    new = Record(tmp_path_factory.mktemp("new"), bucket)
    collect(old, "Bob")
    collect(new, "Cy")
    close_records()
    new.close()
    lose_disk(home)
    assert raters(open_record()) == ["Ann", "Bob", "Cy"]


@pytest.mark.parametrize("folder", ["", "not-mounted"])
def test_a_space_without_a_backup_takes_no_rating(home, monkeypatch, folder):
    monkeypatch.setenv("SPACE_ID", "clinic/gcsd")
    monkeypatch.setenv("GCSD_BACKUP", folder and str(home / folder))
    with pytest.raises(GcsdError, match=r"Rating is off.*GCSD_BACKUP"):
        collect(open_record())
    assert raters(open_record()) == []


def test_a_space_takes_no_rating_while_its_backup_fails(home, bucket, monkeypatch):
    monkeypatch.setenv("SPACE_ID", "clinic/gcsd")
    record = open_record()
    away = (bucket / "database").rename(bucket / "away")
    (bucket / "database").touch()
    record.back_up()
    with pytest.raises(GcsdError, match="would lose it"):
        collect(record)
    (bucket / "database").unlink()
    away.rename(bucket / "database")
    record.back_up()
    collect(record)
    assert raters(record) == ["Ann"]


def test_the_backup_cannot_be_the_data_itself(home, monkeypatch):
    monkeypatch.setenv("GCSD_BACKUP", str(home))
    with pytest.raises(GcsdError, match="where the data itself is kept"):
        open_record()
