"""Which collected replies to learn from, decided from the three files in `annotations/` alone (docs/formats.md)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from gcsd.dialogue.files import read_sessions
from gcsd.dialogue.identity import all_marks, was_seen
from gcsd.dialogue.session import Branch, Example, Session, Turn
from gcsd.home import PACKAGE_DATA
from gcsd.study.answer_files import read_preferences, read_ratings
from gcsd.study.rows import PREFERENCES_FILE, RATINGS_FILE, SESSIONS_FILE, Preference, Rating
from gcsd.study.tree import item_name, with_turn
from gcsd.wording import GcsdError, Text

GOOD_AVERAGE = 4
VETO_BELOW = 3

REASONS = {
    "test": Text("From a test dialogue, which is never trained on", "來自測試對話，不會用作訓練"),
    "dev": Text("Held out, to measure the new facilitator", "留作量度新主持之用"),
    "kept_out": Text("From a public visitor, and not included by an admin", "來自公開示範的訪客，管理員未有選用"),
    "other_language": Text("Usable, but in the other language", "可以使用，但屬另一種語言"),
    "practice": Text("From a practice conversation", "來自練習對話"),
    "safety": Text("A fixed safety reply", "固定的安全回應"),
    "fallback": Text("A fixed neutral invitation", "固定的中性邀請"),
    "empty": Text("Has no words", "沒有內容"),
    "rewritten": Text("Replaced by a clinician's own wording", "已由治療師改寫"),
    "flagged": Text("Flagged by a rater", "被評分員標記"),
    "low_score": Text("Given a score under 3", "有評分低於 3 分"),
    "below_average": Text("Rated under 4 on average", "平均評分低於 4 分"),
    "no_win": Text("Lost or tied its comparison", "在比較中落敗或打和"),
    "study_kept_out": Text(
        "Judged only in an attention check, or in a study kept out of training", "只在注意力測試或不作訓練的研究中評分"
    ),
    "unrated": Text("Not yet rated, compared or rewritten", "尚未評分、比較或改寫"),
    "repeat": Text("The same words at the same place as another usable reply", "與另一個可用回應的位置和內容相同"),
    "no_dialogue": Text("Rated, but its dialogue is not in sessions.jsonl", "已評分，但 sessions.jsonl 沒有其對話"),
}


@dataclass(frozen=True)
class Collected:
    examples: list[Example]
    left_out: Counter[str]  # Facilitator turns, by key of `REASONS`.

    @property
    def usable(self) -> int:
        return sum(len(example.targets) for example in self.examples)


class Candidate(NamedTuple):
    turn: Turn
    item_id: str
    position: int  # In the dialogue, or in the branch's own version of it.
    branch: Branch | None


class Vote(NamedTuple):
    """What one answer says about one reply."""

    counts: bool
    flagged: bool
    scores: tuple[int, ...] = ()
    won: bool | None = None  # None for a rating.


@dataclass
class Votes:
    """By reply id or, for rows with only the required columns, by item and model."""

    cast: dict[tuple[str, ...], list[Vote]] = field(default_factory=lambda: defaultdict(list))

    def add(self, answer: Rating | Preference, reply_id: str, model: str, vote: Vote) -> None:
        self.cast[(reply_id,) if reply_id else (answer.item_id, model)].append(vote)

    def take(self, candidate: Candidate, rivals: Sequence[Candidate]) -> list[Vote]:
        votes = self.cast.pop((candidate.turn.reply_id or "",), [])
        if sum(rival.turn.model == candidate.turn.model for rival in rivals) == 1:
            votes += self.cast.pop((candidate.item_id, candidate.turn.model or ""), [])
        return votes


def _count_votes(ratings: Sequence[Rating], preferences: Sequence[Preference]) -> Votes:
    votes = Votes()
    for rating in ratings:
        vote = Vote(rating.training and rating.kind != "check", bool(rating.flags), rating.scores)
        votes.add(rating, rating.reply_id, rating.model, vote)
    for pair in preferences:
        sides = (("a", pair.reply_id_a, pair.model_a, pair.flags_a), ("b", pair.reply_id_b, pair.model_b, pair.flags_b))
        for side, reply_id, model, flags in sides:
            vote = Vote(pair.training and pair.kind != "check", bool(flags or pair.flags), won=pair.winner == side)
            votes.add(pair, reply_id, model, vote)
    return votes


def _verdict(votes: Sequence[Vote]) -> str | None:
    """Why a model's reply is no target, or None if it is one."""
    counted = [vote for vote in votes if vote.counts]
    scores = [score for vote in counted for score in vote.scores]
    contests = [vote.won for vote in counted if vote.won is not None]
    if any(vote.flagged for vote in counted):
        return "flagged"
    if any(score < VETO_BELOW for score in scores):
        return "low_score"
    if 2 * sum(contests) > len(contests) or (scores and mean(scores) >= GOOD_AVERAGE):
        return None
    if scores or contests:
        return "below_average" if scores else "no_win"
    return "study_kept_out" if len(counted) < len(votes) else "unrated"


def _candidates(session: Session) -> Iterator[Candidate]:
    words = [""]
    for turn in session.turns:
        words.append(with_turn(words[-1], turn))
    for branch in session.branches:
        context, index = words[branch.after], branch.after + len(branch.turns) - 1
        for turn in branch.turns[:-1]:
            context = with_turn(context, turn)
        if branch.turns[-1].is_facilitator:
            yield Candidate(branch.turns[-1], item_name(session.id, index, context), index, branch)
    for index, turn in enumerate(session.turns):
        if turn.is_facilitator:
            yield Candidate(turn, item_name(session.id, index, words[index]), index, None)


def _judge(session: Session, rivals: Sequence[Candidate], votes: Votes) -> Iterator[tuple[Candidate, str | None]]:
    """Each reply to one context, with its reason for being left out. Replies in the same words share their votes."""
    by_words: dict[str, list[Vote]] = defaultdict(list)
    for candidate in rivals:
        by_words[candidate.turn.dialogue] += votes.take(candidate, rivals)
    final = next((rival for rival in reversed(rivals) if rival.turn.source == "clinician"), None)
    taken: set[str] = set()
    for candidate in reversed(rivals):
        turn = candidate.turn
        reason: str | None
        if turn.source in ("safety", "fallback"):
            reason = turn.source
        elif not turn.dialogue.strip():
            reason = "empty"
        elif final is not None:
            reason = None if candidate is final else "rewritten"
        elif turn.source is None and session.source != "collected":
            reason = None  # The dialogue's own therapist. In a room conversation such a turn is only a copy.
        else:
            reason = _verdict(by_words[turn.dialogue])
        if reason is None and turn.dialogue in taken:
            reason = "repeat"
        if reason is None:
            taken.add(turn.dialogue)
        yield candidate, reason


@cache
def _starter_test_marks() -> frozenset[str]:
    files = (PACKAGE_DATA / "corpus").glob("*-test.jsonl")
    return all_marks(session for path in files for session in read_sessions(path))


def _branch_example(session: Session, branch: Branch, number: int) -> Example:
    turns = session.turns[: branch.after] + branch.turns
    ending = {"id": f"{session.id}~{number}", "origin": session.id, "turns": turns, "branches": ()}
    return Example(session.model_copy(update=ending), frozenset({len(turns) - 1}))


def select(
    sessions: Sequence[Session],
    ratings: Sequence[Rating],
    preferences: Sequence[Preference],
    include_practice: bool = False,
) -> Collected:
    votes = _count_votes(ratings, preferences)
    test_marks = _starter_test_marks() | all_marks(session for session in sessions if session.split == "test")
    collected = Collected([], Counter())
    for session in sessions:
        bars = {
            "test": was_seen(session, test_marks),
            "kept_out": session.kept_out,
            "practice": session.practice and not include_practice,
        }
        barred = next((reason for reason, applies in bars.items() if applies), None)
        places = defaultdict(list)
        # Oldest first, so that at any one place the clinician's final wording comes last.
        for candidate in sorted(_candidates(session), key=lambda found: bool(found.branch and found.branch.later)):
            places[candidate.item_id].append(candidate)
        chosen = []
        for rivals in places.values():
            for candidate, reason in _judge(session, rivals, votes):
                if why := barred or reason:
                    collected.left_out[why] += 1
                else:
                    chosen.append(candidate)
        if targets := frozenset(candidate.position for candidate in chosen if candidate.branch is None):
            collected.examples.append(Example(session.model_copy(update={"branches": ()}), targets))
        branches = (candidate.branch for candidate in chosen if candidate.branch)
        collected.examples.extend(_branch_example(session, branch, number) for number, branch in enumerate(branches, 1))
    if votes.cast:
        collected.left_out["no_dialogue"] = len(votes.cast)
    return collected


def read_collected(folder: Path, include_practice: bool = False) -> Collected:
    if not (folder / SESSIONS_FILE).is_file():
        raise GcsdError(
            f"{folder} has no {SESSIONS_FILE}. Give a folder with that file, {RATINGS_FILE} and {PREFERENCES_FILE}, "
            "such as annotations/ after you have played a conversation in the app.",
            f"{folder} 沒有 {SESSIONS_FILE}。請選擇存有該檔案、{RATINGS_FILE} 和 {PREFERENCES_FILE} 的資料夾。",
        )
    ratings, preferences = folder / RATINGS_FILE, folder / PREFERENCES_FILE
    return select(
        read_sessions(folder / SESSIONS_FILE),
        read_ratings(ratings) if ratings.exists() else [],
        read_preferences(preferences) if preferences.exists() else [],
        include_practice,
    )
