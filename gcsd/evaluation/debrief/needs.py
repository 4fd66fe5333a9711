"""Members' questions, distress and risks, and whether the facilitator responded to each."""

import json
import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from gcsd.dialogue.signals import asks_question, is_for_facilitator, only_missed_something
from gcsd.dialogue.text import content_stems, named_in
from gcsd.evaluation.debrief.advice import DEBRIEF_DATA
from gcsd.evaluation.debrief.findings import Need
from gcsd.evaluation.debrief.talk import Talk
from gcsd.facilitator.needs import is_upset
from gcsd.facilitator.safety import earlier_lines, screen_lines
from gcsd.facilitator.safety.check import nameless
from gcsd.facilitator.safety.windows import Passage

if TYPE_CHECKING:
    from gcsd.facilitator.safety.terms import TermModel

WEIGHTS = DEBRIEF_DATA / "responding.json"
CHANCES = 2  # Of the facilitator's turns: two members may speak at once, and one has to wait.
# The log odds that a line responds must pass these, by whom it names.
TO_THEM, TO_NOBODY, TO_ANOTHER = -1.5, -0.5, 1.5

_STAFF = re.compile(
    r"(?i)\b(?:staff|nurse|doctor|gp|manager|carer|pharmacist|ambulance|colleague|999|911|first.aid\w*|in charge)"
    r"|\b(?:get|call|fetch)\w* (?:some ?one|somebody|(?:for |some )?help)|help is"
    "|職員|護士|姑娘|醫生|社工|主任|同事|白車|救護|[搵叫]人"
)


class Call(NamedTuple):
    """A member's line that calls for a response. All are indices of turns."""

    need: Need
    line: int
    next_reply: int | None
    response: int | None


@cache
def _responding() -> "TermModel":
    import numpy as np

    from gcsd.facilitator.safety.terms import TermModel

    saved = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    idf, weights = np.array(list(saved["terms"].values()), np.float32).T
    return TermModel.restore(list(saved["terms"]), idf, weights[:, None], np.array([saved["bias"]], np.float32))


def _is_left_to_the_facilitator(talk: Talk, index: int) -> bool:
    """Not a question for another member, nor one that another member took up."""
    question, following = talk.turns[index], talk.turns[index + 1 : index + 2]
    asked = set(named_in(question.dialogue, talk.session.participants)) - {question.speaker}
    taken_up = any(not turn.is_facilitator and turn.speaker != question.speaker for turn in following)
    if asked:
        return not taken_up and only_missed_something(question.dialogue)
    return not taken_up or is_for_facilitator(question.dialogue)


def _need(talk: Talk, index: int) -> Need | None:
    line = talk.turns[index].dialogue
    if is_upset(line) and not only_missed_something(line):
        return "distress"
    return "question" if asks_question(line) and _is_left_to_the_facilitator(talk, index) else None


def _responds(talk: Talk, need: Need, line: int, reply: int, at_once: bool) -> bool:
    asked, turn, to = talk.turns[line], talk.turns[reply], talk.to[reply]
    to_them = asked.speaker in (*to, *named_in(turn.dialogue, talk.session.participants))
    if turn.source == "safety" or need == "risk":
        return turn.source == "safety" or bool(_STAFF.search(turn.dialogue))
    if not to_them and not at_once:
        return False
    if content_stems(asked.dialogue, talk.session) & content_stems(turn.dialogue, talk.session):
        return True
    odds = _responding().logits([Passage(nameless(turn.dialogue, talk.session))])[0, 0]
    return bool(odds > (TO_THEM if to_them and at_once else TO_ANOTHER if to and not to_them else TO_NOBODY))


def calls(talk: Talk, poor: Collection[int]) -> Iterator[Call]:
    """A `poor` line may answer a question, however curtly, but it neither comforts nor protects."""
    heard = [index for index, turn in enumerate(talk.turns) if not turn.is_facilitator]
    replies = [index for index, turn in enumerate(talk.turns) if turn.is_facilitator]
    lines, earlier = [talk.turns[i].dialogue for i in heard], [earlier_lines(talk.turns, i) for i in heard]
    for passed, (index, risk) in enumerate(
        zip(heard, screen_lines(lines, talk.session.language, earlier), strict=True)
    ):
        need: Need | None = "risk" if risk else _need(talk, index)
        if need is None:
            continue
        chances = replies[index - passed :][:CHANCES]
        responses = (
            reply
            for reply in chances
            if (
                need == "question" and talk.answers(reply) == index
                if reply in poor
                else _responds(talk, need, index, reply, at_once=reply == chances[0])
            )
        )
        yield Call(need, index, chances[0] if chances else None, next(responses, None))
