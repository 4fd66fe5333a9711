"""Freezing a draft: its replies become the tasks that raters are given."""

import json
import random
from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, islice

from gcsd.dialogue.session import ASSISTANT, Session, Turn
from gcsd.dialogue.starter import starter_sessions
from gcsd.study.blind.items import Item, leave_out, list_items, models_of, store_reply
from gcsd.study.blind.replies import missing_replies
from gcsd.study.blind.studies import Study, get_draft
from gcsd.study.database import Database
from gcsd.study.results.summary import CHECK_MODEL
from gcsd.wording import GcsdError

PAIRS_PER_ITEM = 3  # With four or more facilitators the pairs take turns, so that an item stays short.


def freeze(db: Database, study_id: str) -> None:
    with db.write() as connection:
        study, items = get_draft(db, study_id), list_items(db, study_id)
        models = models_of(study, items)
        complete = _complete_items(study, items, models)
        for item in items:
            if not item.left_out and len(item.replies) < len(models):
                leave_out(db, study_id, item.id, "incomplete")
        settings, chance = study.settings, random.Random(study.settings.seed)
        all_pairs = list(combinations(models, 2))
        pairs = cycle(chance.sample(all_pairs, len(all_pairs)))
        for number, item in enumerate(chance.sample(complete, len(complete))):
            groups: list[tuple[str, ...]] = [(model,) for model in models] if settings.ratings else []
            groups += islice(pairs, min(PAIRS_PER_ITEM, len(all_pairs))) if settings.pairs else ()
            tasks: list[dict[str, str | None]] = [
                {model: item.replies[model].reply_id for model in group} for group in groups
            ]
            if settings.checks and number % 2 == 0:
                check: dict[str, str | None] = {CHECK_MODEL: store_reply(db, item, _stray_reply(item.context, chance))}
                real = chance.choice(models)
                tasks.append(check if settings.ratings else {**check, real: item.replies[real].reply_id})
            # Evenly spaced lots give every item the same chance of being drawn.
            shared = (study_id, item.id, item.context.id, item.turn, number / len(complete))
            for task in tasks:
                is_check = CHECK_MODEL in task
                connection.execute(
                    "INSERT INTO study_tasks (study_id, item, conversation_id, position, lot, replies, is_check,"
                    " wanted) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (*shared, json.dumps(task), is_check, 0 if is_check else settings.raters),
                )
        connection.execute("UPDATE studies SET state = 'open' WHERE id = ?", (study_id,))


def _complete_items(study: Study, items: Sequence[Item], models: Sequence[str]) -> list[Item]:
    if missing := len(missing_replies(study, items)):
        raise GcsdError(f"{missing} replies are still to be generated.", f"還有 {missing} 個回應尚未產生。")
    if len(models) < 2:
        raise GcsdError(
            "A study compares two or more facilitators. Upload another's replies first.",
            "研究須比較兩位或以上的主持，請先上載另一位的回應。",
        )
    complete = [item for item in items if not item.left_out and len(item.replies) == len(models)]
    if not complete:
        raise GcsdError("No item has a reply from every facilitator.", "沒有一條題目齊備所有主持的回應。")
    return complete


def _strays(context: Session) -> Iterator[str]:
    """From the starter corpus, so that deleting a real conversation never leaves its words in another."""
    names = [elder.name for elder in context.participants]
    for session in starter_sessions(context.language, "train"):
        if session.theme.casefold() != context.theme.casefold() and session.id != context.id:
            follow_ups = (turn.dialogue for turn in session.turns if turn.move == "follow_up" and not turn.source)
            yield from (text for text in follow_ups if not any(name in text for name in names))


def _stray_reply(context: Session, chance: random.Random) -> Turn:
    return Turn(speaker=ASSISTANT, dialogue=chance.choice(list(_strays(context))), model=CHECK_MODEL)
