"""Which written lines a played elder could say now. A small model chooses an answer well and invents one badly."""

from gcsd.dialogue.session import Card, Participant, Session, Turn
from gcsd.dialogue.text import is_question, named_in, split_sentences, units, without_names
from gcsd.meeting.agenda import agenda, card_question
from gcsd.meeting.answers import ASIDE, CARD, MEMORY, NO_CARD, WELCOME, card_answers
from gcsd.meeting.speaking import is_quiet
from gcsd.meeting.talking_points import card_points, general_sentences
from gcsd.model.prompts import name_of

SAME_QUESTION = 0.85  # The least likeness at which other words, such as a trainee's, ask the same thing.
FEW_WORDS_MOCA = 15
CHATTING = (None, "open", "lead", "follow_up", "bring_in", "link", "enjoy")  # The other moves meet one member's need.


def _questions(session: Session, card: Card | None, has_spoken: bool) -> dict[str, str]:
    """What may have been asked, and the row that answers each."""
    general = general_sentences(session.language)
    if card is None:
        return {split_sentences(words)[-1]: WELCOME for words in general["open"]}
    rows = dict.fromkeys([*general["invite_memory"], *general["quiz"]], MEMORY)
    if not has_spoken:  # Otherwise these ask for more of what they said.
        rows |= dict.fromkeys([*general["invite"], *general["choice"]], MEMORY if card.answer else CARD)
        rows |= dict.fromkeys(general["memory"], MEMORY) | dict.fromkeys(general["guess"], CARD)
    follow_ups = {question: question for point in card_points(session.language)[card.text] for question in point}
    return rows | follow_ups | {card_question(card): CARD}


def _row_asked_for(asking: Turn, questions: dict[str, str], session: Session) -> str | None:
    from gcsd.facilitator.safety.encoder import likeness  # It imports torch, which takes seconds.

    last = without_names(split_sentences(asking.dialogue.strip())[-1], session.participants).strip(" ,，")
    near, question = max(zip(likeness(last, list(questions)), questions, strict=True))
    if near >= SAME_QUESTION:
        return questions[question]
    return CARD if asking.card and not is_question(last) else None


def _rows(session: Session, seat: str, card: Card | None) -> list[str]:
    waiting = session.waiting_turns()
    asking = session.turns[-len(waiting) - 1]
    if asking.move not in CHATTING or any(is_question(turn.dialogue) for turn in waiting):
        return []
    if waiting and seat in (waiting[-1].speaker, *named_in(waiting[-1].dialogue, session.participants)):
        return []
    shown = max((place for place, turn in enumerate(session.turns) if turn.card), default=0)
    has_spoken = any(turn.speaker == seat for turn in session.turns[shown:])
    row = _row_asked_for(asking, _questions(session, card, has_spoken), session)
    if not (waiting and card):
        return [row] if row else []
    if row == CARD:  # They join in after another member has answered.
        return [ASIDE] if card.answer else [ASIDE, CARD]
    return [row or MEMORY]


def _says_little(elder: Participant) -> bool:
    return is_quiet(elder) or (elder.moca is not None and elder.moca <= FEW_WORDS_MOCA)


def written_lines(session: Session, seat: str) -> list[str]:
    """None that has been said already, and none for a question that nobody wrote answers to."""
    card = agenda(session).card
    written = card_answers(session.language).get(card.text if card else NO_CARD)
    if written is None or len(session.waiting_turns()) == len(session.turns):
        return []
    little, last = _says_little(session.participant(seat)), session.turns[-1]
    rows = (written[row] for row in _rows(session, seat, card))
    lines = [line for row in rows for line in (row.brief if little else row.fluent)]
    if not last.is_facilitator:
        lines = [line.replace("{name}", name_of(session.participant(last.speaker))) for line in lines]
    said = [units(turn.dialogue) for turn in session.turns]
    return [line for line in lines if units(line) not in said]
