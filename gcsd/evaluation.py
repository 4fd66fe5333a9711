"""The paper's Table 2: automatic metrics for any set of facilitators, with intervals."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gcsd.dialogue.session import Example, Language, Session
from gcsd.dialogue.starter import starter_sessions
from gcsd.facilitator.conduct import Conduct, measure_conduct
from gcsd.facilitator.engines import load_writer
from gcsd.facilitator.facilitator import Facilitator, plan_reply, safety_check, turn_seed
from gcsd.facilitator.reply import Reply
from gcsd.metrics import Pair, bertscores, bleu_counts, bleu_from_counts, distinct_2, rouge_l
from gcsd.model.checkpoint import find_model
from gcsd.model.planner import Plan
from gcsd.wording import GcsdError, Text

METRICS = {
    "rouge_l": "ROUGE-L",
    "bleu_2": "BLEU-2",
    "bleu_4": "BLEU-4",
    "bertscore": "BERTScore",
    "distinct_2": "Distinct-2",
}
RESAMPLES = 2000
SHOT_MOVES = ("follow_up", "bring_in", "link", "comfort", "answer")
NOTE = Text(
    "{data}: {contexts} facilitator turns from {dialogues} dialogues. Brackets are 95% intervals over whole dialogues. "
    "The data and tokenisation differ from the paper's, so these figures are not comparable with its Table 2.",
    "{data}：{dialogues} 段對話中的 {contexts} 個主持回合。括號內是以整段對話重抽樣的 95% 區間。"
    "資料及分詞方法與論文不同，數字不能與其表 2 比較。",
)


@dataclass(frozen=True)
class Contestant:
    model: str
    shots: int = 0
    planner: bool = True

    @property
    def label(self) -> str:
        return self.model + f" ({self.shots}-shot)" * bool(self.shots) + " (no planner)" * (not self.planner)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None  # None for Distinct-2, and with a single dialogue.
    high: float | None = None

    def __str__(self) -> str:
        return f"{self.value:.1f}" + ("" if self.low is None else f" [{self.low:.1f}, {self.high:.1f}]")


@dataclass(frozen=True)
class Row:
    model: str
    metrics: dict[str, Estimate]  # From 0 to 100.
    minus_first: dict[str, Estimate]  # Paired differences from the first row.
    conduct: Conduct
    replies: list[Reply]

    @property
    def fallback_share(self) -> float:
        """A fallback is not the model's reply, and scores as a blank."""
        return self.conduct.fallbacks / self.conduct.replies

    @property
    def redrafted_share(self) -> float:
        return self.conduct.redrafted / self.conduct.replies


@dataclass(frozen=True)
class Evaluation:
    data: str
    contexts: list[tuple[Session, int]]
    seen_dialogues: int  # Left out, since a compared checkpoint learned from them.
    safety_contexts: int  # Left out, since the fixed safety reply answers them.
    rows: list[Row]

    @property
    def note(self) -> Text:
        counts = {"contexts": len(self.contexts), "dialogues": len({session.id for session, _ in self.contexts})}
        return NOTE.filled(data=self.data, **counts)


def choose_shots(language: Language, count: int) -> list[Session]:
    """Examples of different moves, from the starter's train split only."""
    rng = random.Random(0)
    turns = [(s, i) for s in starter_sessions(language, "train") for i in sorted(Example.whole(s).targets)]
    moves = (SHOT_MOVES[index % len(SHOT_MOVES)] for index in range(count))
    chosen = (rng.choice([(s, i) for s, i in turns if s.turns[i].move == move]) for move in moves)
    return [session.before(index + 1) for session, index in chosen]


def _replies(
    contestant: Contestant,
    contexts: Sequence[tuple[Session, int]],
    seed: int,
    progress: Callable[[str, int, int], None],
) -> list[Reply]:
    facilitators: dict[Language | None, Facilitator] = {}
    replies = []
    for number, (session, index) in enumerate(contexts):
        progress(contestant.label, number, len(contexts))
        key = session.language if contestant.shots else None
        if key not in facilitators:
            shots = choose_shots(session.language, contestant.shots)
            facilitators[key] = Facilitator(contestant.model, load_writer(contestant.model, shots))
        heard = session.before(index)  # The reference, with its addressee and move, stays behind.
        plan = plan_reply(heard) if contestant.planner else Plan()
        *_, reply = facilitators[key].stream_plan(heard, plan, turn_seed(seed, heard))
        replies.append(reply)
    return replies


def resampled_scores(pairs: Sequence[Pair], dialogues: Sequence[str], seed: int) -> dict[str, np.ndarray]:
    """For each metric, [1 + RESAMPLES]: the score itself, then the score on each resample of whole dialogues.

    The draws depend only on `dialogues` and `seed`, so two models' arrays are paired.
    """
    names, dialogue_of = np.unique(dialogues, return_inverse=True)
    draws = np.random.default_rng(seed).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    weights = np.vstack([np.ones(len(names)), draws])  # [1 + RESAMPLES, dialogues]
    per_pair = np.column_stack(
        [np.ones(len(pairs)), [*map(rouge_l, pairs)], bertscores(pairs), [*map(bleu_counts, pairs)]]
    )
    per_dialogue = np.zeros((len(names), per_pair.shape[1]))
    np.add.at(per_dialogue, dialogue_of, per_pair)
    sums = weights @ per_dialogue
    return {
        "rouge_l": 100 * sums[:, 1] / sums[:, 0],
        "bleu_2": 100 * bleu_from_counts(sums[:, 3:], 2),
        "bleu_4": 100 * bleu_from_counts(sums[:, 3:], 4),
        "bertscore": 100 * sums[:, 2] / sums[:, 0],
    }


def _estimate(scores: np.ndarray, dialogues: int) -> Estimate:
    bounds = np.percentile(scores[1:], [2.5, 97.5]) if dialogues > 1 else ()
    return Estimate(*(round(float(figure), 2) for figure in (scores[0], *bounds)))


def evaluate(
    sessions: Sequence[Session],
    contestants: Sequence[Contestant],
    data: str,
    limit: int | None = None,
    seed: int = 0,
    progress: Callable[[str, int, int], None] = lambda *_: None,
) -> Evaluation:
    """`data` names the dialogues in the table's note. `limit` draws that many facilitator turns at random."""
    sources = [find_model(contestant.model) for contestant in contestants]
    for contestant, source in zip(contestants, sources, strict=True):
        if contestant.shots and source.manifest:
            raise GcsdError(
                f"{source.name} is tuned, and takes no examples. Use shots with a base model or an endpoint.",
                f"{source.name} 已經微調，不需要例子。例子只適用於基礎模型或遠端服務。",
            )
    shots = [
        shot
        for c in contestants
        for language in {s.language for s in sessions}
        for shot in choose_shots(language, c.shots)
    ]
    unseen = [
        s for s in sessions if not any(source.saw(s) for source in sources) and s.id not in {shot.id for shot in shots}
    ]
    turns = [(session, index) for session in unseen for index in sorted(Example.whole(session).targets)]
    if limit and limit < len(turns):
        turns = [turns[place] for place in sorted(random.Random(seed).sample(range(len(turns)), limit))]
    contexts = [(session, index) for session, index in turns if not safety_check(session.before(index))]
    if not contexts:
        raise GcsdError(
            f"{data}: nothing to evaluate. It needs facilitator turns that a person or the dialogue's author wrote, in "
            f"dialogues that no compared checkpoint learned from ({len(sessions) - len(unseen)} were left out).",
            f"{data}：沒有可評估的內容。需要由人或對話作者撰寫的主持回合，而且所比較的檢查點未學過該對話"
            f"（{len(sessions) - len(unseen)} 段因此被略去）。",
        )
    dialogues = [session.family for session, _ in contexts]
    count = len(set(dialogues))
    rows, first = [], None
    for contestant in contestants:
        replies = _replies(contestant, contexts, seed, progress)
        texts = [reply.dialogue if reply.source == "model" else "" for reply in replies]
        pairs = [
            Pair(s.language, text, s.turns[index].dialogue) for text, (s, index) in zip(texts, contexts, strict=True)
        ]
        scores = resampled_scores(pairs, dialogues, seed)
        metrics = {name: _estimate(column, count) for name, column in scores.items()}
        rows.append(
            Row(
                contestant.label,
                metrics | {"distinct_2": Estimate(round(100 * distinct_2(texts), 2))},
                {name: _estimate(scores[name] - first[name], count) for name in scores} if first else {},
                measure_conduct(contexts, replies),
                replies,
            )
        )
        first = first or scores
    return Evaluation(data, contexts, len(sessions) - len(unseen), len(turns) - len(contexts), rows)
