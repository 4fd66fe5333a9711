"""Who is rating in a study: consent, sittings at a device, and withdrawal."""

import sqlite3
from dataclasses import dataclass, fields

from gcsd import limits
from gcsd.study.accounts import account_key
from gcsd.study.answers import remove_answers
from gcsd.study.blind.studies import Study, get_study
from gcsd.study.database import Database, now
from gcsd.wording import GcsdError, Text

GROUPS = {
    "clinician": Text("Clinician", "醫護人員"),
    "elder": Text("Elder", "長者"),
    "relative": Text("Relative", "家屬"),
    "other": Text("Other", "其他"),
}


@dataclass(frozen=True)
class Rater:
    id: int
    study_id: str
    name: str
    rater_group: str
    simple: bool
    verified: bool  # Named by an account or a personal link, not by typing.
    consented: str
    sitting: int
    practised: int
    viewing: int | None
    answered: int
    goal: int

    @property
    def owns_all_answers(self) -> bool:
        """Anyone can type a name, so a later sitting under one neither sees nor withdraws the earlier answers."""
        return self.verified or self.sitting == 1


def _raters(db: Database, condition: str, *values: object) -> list[Rater]:
    columns = ", ".join(field.name for field in fields(Rater))
    with db.read() as connection:
        rows = connection.execute(f"SELECT {columns} FROM study_raters WHERE {condition} ORDER BY id", values)
        return [Rater(*row) for row in rows]


def list_raters(db: Database, study_id: str) -> list[Rater]:
    return _raters(db, "study_id = ?", study_id)


def rater_at(db: Database, device: str) -> Rater | None:
    return next(iter(_raters(db, "device = ?", device)), None)


def open_study(db: Database, study_id: str) -> Study:
    study = get_study(db, study_id)
    if study.state != "open":
        raise GcsdError("This study is not open for rating.", "這項研究目前不開放評分。")
    return study


def join(
    db: Database, study_id: str, device: str, name: str, group: str, *, simple: bool = False, verified: bool = False
) -> Rater:
    """Record consent and begin a sitting at `device`. A name that is already in the study carries on."""
    db.check_collecting()
    limits.check_name(name)
    if group not in GROUPS:
        raise GcsdError("Please say which describes you.", "請選擇你的身份。")
    with db.write() as connection:
        open_study(db, study_id)
        known = next(iter(_raters(db, "study_id = ? AND key = ?", study_id, account_key(name))), None)
        if known and known.verified and not verified:
            raise GcsdError(
                "Someone in this study already has that name. Please add an initial or a number.",
                "這項研究已有人使用這個名字，請加上字母或數字。",
            )
        leave(db, device)
        if known:
            sitting = known.sitting + (not known.verified)
            connection.execute(
                "UPDATE study_raters SET device = ?, simple = ?, verified = ?, sitting = ?, viewing = NULL,"
                " recount_at = 0 WHERE id = ?",
                (device, simple, verified, sitting, known.id),
            )
        else:
            connection.execute(
                "INSERT INTO study_raters (study_id, key, name, rater_group, simple, verified, consented, device)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (study_id, account_key(name), " ".join(name.split()), group, simple, verified, now(), device),
            )
        return _raters(db, "device = ?", device)[0]


def leave(db: Database, device: str) -> None:
    """End the sitting at `device`. What the rater had not answered returns to the pool."""
    with db.write() as connection:
        if rater := rater_at(db, device):
            query = "UPDATE study_assignments SET state = 'lapsed' WHERE rater = ? AND state = 'held'"
            connection.execute(query, (rater.id,))
            update_rater(connection, rater, device=None)


def update_rater(connection: sqlite3.Connection, rater: Rater, **values: object) -> None:
    columns = ", ".join(f"{column} = ?" for column in values)
    connection.execute(f"UPDATE study_raters SET {columns} WHERE id = ?", (*values.values(), rater.id))


def withdraw(db: Database, rater_id: int) -> int:
    """Remove a rater, their personal links and their answers, which it counts. Follow with `Record.purge`."""
    with db.write() as connection:
        for rater in _raters(db, "id = ?", rater_id):
            connection.execute("DELETE FROM study_raters WHERE id = ?", (rater.id,))
            connection.execute("DELETE FROM links WHERE study_id = ? AND rater = ?", (rater.study_id, rater.name))
            return remove_answers(db, study_id=rater.study_id, rater=rater.name)
    raise GcsdError("Choose a rater. This one may have withdrawn.", "請選擇評分員；這位可能已經退出。")
