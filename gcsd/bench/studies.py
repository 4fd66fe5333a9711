"""What moving to the next item costs a rater, with few stored ratings and with many."""

import random
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from gcsd.bench.options import Figures, Options
from gcsd.dialogue.session import ASSISTANT, Participant, Session, Turn
from gcsd.study.blind.freezing import freeze
from gcsd.study.blind.raters import join
from gcsd.study.blind.rating import Response, current_screen, respond
from gcsd.study.blind.replies import Uploaded, create_with_uploaded
from gcsd.study.blind.studies import MAX_RATERS_PER_ITEM, Settings
from gcsd.study.database import Database
from gcsd.study.imported import store_sessions
from gcsd.study.mirror import Mirror

FEW, MANY = 100, 50_000
DIALOGUES, ITEMS_EACH = 100, 6
MOVES_PER_ROUND, MOST_ROUNDS = 40, 25  # Within the study's 1,200 tasks.
MODELS = ("one", "other")
ANSWER = Response(relevance=4, empathy=3, fluency=5)


def _study(db: Database, stored: int) -> None:
    """1,200 replies to rate, and `stored` ratings of them by earlier raters."""
    elder = Participant(speaker="Human_1", name="Mrs Lee")
    sessions = []
    for number in range(DIALOGUES):
        said = (f"Line {line} of dialogue {number}." for line in range(2 * ITEMS_EACH))
        turns = [Turn(speaker=ASSISTANT if at % 2 else elder.speaker, dialogue=text) for at, text in enumerate(said)]
        sessions.append(Session(id=f"d{number}", language="en", participants=(elder,), turns=tuple(turns)))
    ids = [stored_session.id for stored_session in store_sessions(db, sessions)]
    turn_numbers = range(2, 2 * ITEMS_EACH + 1, 2)
    replies = [Uploaded(name, turn, model, model) for name in ids for turn in turn_numbers for model in MODELS]
    settings = Settings(title="Benchmark", pairs=False, items=DIALOGUES * ITEMS_EACH, raters=MAX_RATERS_PER_ITEM)
    study, _ = create_with_uploaded(db, settings, ids, replies)
    freeze(db, study.id)
    with db.write() as connection:
        tasks = connection.execute(
            "SELECT study_tasks.id, value, key, item_id, replies.conversation_id"
            " FROM study_tasks, json_each(study_tasks.replies) JOIN replies ON replies.id = value"
        ).fetchall()
        for start in range(0, stored, len(tasks)):
            rater = join(db, study.id, f"earlier {start}", f"earlier {start}", "other")
            rows = [
                {**dict(zip(("task", "reply", "model", "item", "dialogue"), task, strict=True)), "place": place}
                | {"key": f"{rater.id} {place}", "rater": rater.id, "name": rater.name, "study": study.id}
                for place, task in enumerate(random.sample(tasks, min(len(tasks), stored - start)), 1)
            ]
            # In bulk, the rows that answering would write one at a time.
            connection.executemany(
                "INSERT INTO study_assignments VALUES (:key, :rater, :task, :place, :model, 'done', 0, 1, '{}')", rows
            )
            connection.executemany(
                "INSERT INTO ratings VALUES (:key, :item, :model, :name, 4, 3, 5, :reply, :model, 'model', 0,"
                " :dialogue, 'study', :study, 'other', '', '', 9, '', 1, :place)",
                rows,
            )
    join(db, study.id, "timed", "timed", "other")


def _move(db: Database) -> None:
    if screen := current_screen(db, "timed"):
        respond(db, "timed", screen.token, ANSWER)


def _cpu_milliseconds(action: Callable[[], object], times: int = 1) -> float:
    start = time.thread_time()
    for _ in range(times):
        action()
    return 1000 * (time.thread_time() - start) / times


def next_item(options: Options) -> Figures:
    """Making a screen and storing its answer, and apart from that, the CSV update that follows in the background."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(Path(folder) / "few")) as few,
        closing(Database(Path(folder) / "many")) as many,
    ):
        sizes = {FEW: few, MANY: many}
        mirrors = {size: Mirror(db) for size, db in sizes.items()}
        moves: dict[int, list[float]] = {FEW: [], MANY: []}
        updates: dict[int, list[float]] = {FEW: [], MANY: []}
        for size, db in sizes.items():
            _study(db, size)
        for _ in range(min(options.repeats, MOST_ROUNDS)):
            for size, db in sizes.items():
                moves[size].append(_cpu_milliseconds(partial(_move, db), MOVES_PER_ROUND))
                updates[size].append(_cpu_milliseconds(mirrors[size].refresh))
    return {
        **{
            f"{size}_ratings": {"next_item_cpu_ms": median(moves[size]), "csv_update_cpu_ms": median(updates[size])}
            for size in sizes
        },
        "next_item_ratio": median(moves[MANY]) / median(moves[FEW]),
    }
