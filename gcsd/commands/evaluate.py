"""`gcsd evaluate SESSIONS.jsonl --model M ...`"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from gcsd.commands import notice
from gcsd.dialogue.files import read_sessions
from gcsd.dialogue.starter import starter_sessions
from gcsd.evaluation import METRICS, Contestant, Evaluation, evaluate
from gcsd.wording import GcsdError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models = {"action": "extend", "nargs": "+", "default": [], "metavar": "M"}
    parser.add_argument("sessions", nargs="?", type=Path, help="dialogues (default: the English starter test split)")
    parser.add_argument("--model", help="facilitators; differences are from the first", **models)  # type: ignore[arg-type]
    parser.add_argument("--five-shot", help="untuned models, given five examples", **models)  # type: ignore[arg-type]
    parser.add_argument("--no-planner", help='facilitators, given the "unknown" cue', **models)  # type: ignore[arg-type]
    parser.add_argument("--limit", type=int, help="draw this many facilitator turns")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--replies", type=Path, help="also write every reply to this new file, as JSON lines")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _table(evaluation: Evaluation) -> str:
    lines = [["Facilitator", *METRICS.values(), "Fallback", "Redrafted"], ["---"] * (len(METRICS) + 3)]
    for row in evaluation.rows:
        shares = [f"{row.fallback_share:.1%}", f"{row.redrafted_share:.1%}"]
        lines.append([row.model, *(str(row.metrics[name]) for name in METRICS), *shares])
        if row.minus_first:
            lines.append(["minus the first", *(str(row.minus_first.get(name, "")) for name in METRICS), "", ""])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + f"\n\n{evaluation.note.en}"


def _summary(evaluation: Evaluation) -> dict[str, object]:
    models = {
        row.model: {
            **{name: asdict(estimate) for name, estimate in row.metrics.items()},
            "minus_first": {name: asdict(estimate) for name, estimate in row.minus_first.items()},
            "fallback_share": row.fallback_share,
            "conduct": asdict(row.conduct),
        }
        for row in evaluation.rows
    }
    return {"data": evaluation.data, "contexts": len(evaluation.contexts), "note": evaluation.note.en, "models": models}


def _write_replies(evaluation: Evaluation, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in evaluation.rows:
            for (session, index), reply in zip(evaluation.contexts, row.replies, strict=True):
                place = {"id": session.id, "turn": index + 1, "model": row.model, "move": reply.plan.move}
                said = {
                    "dialogue": reply.dialogue,
                    "to": reply.plan.to,
                    "source": reply.source,
                    "rejected": reply.rejected,
                }
                file.write(json.dumps(place | said, ensure_ascii=False) + "\n")


def _show_progress(label: str, done: int, total: int) -> None:
    if done % 10 == 0:
        notice(f"{label}: {done}/{total}")


def run(args: argparse.Namespace) -> None:
    contestants = [Contestant(model) for model in args.model]
    contestants += [Contestant(model, shots=5) for model in args.five_shot]
    contestants += [Contestant(model, planner=False) for model in args.no_planner]
    if not contestants:
        raise GcsdError("Name at least one facilitator with --model.")
    if args.seed < 0 or (args.limit is not None and args.limit < 1):
        raise GcsdError("--limit must be 1 or more, and --seed 0 or more.")
    if args.replies and (args.replies.exists() or not args.replies.parent.is_dir()):
        raise GcsdError(f"{args.replies}: --replies needs a new file in a folder that exists.")
    sessions = read_sessions(args.sessions) if args.sessions else starter_sessions("en", "test")
    data = args.sessions.name if args.sessions else "Starter test split (English, model-written)"
    evaluation = evaluate(sessions, contestants, data, args.limit, args.seed, _show_progress)
    if evaluation.seen_dialogues:
        notice(f"Left out {evaluation.seen_dialogues} dialogues that a compared facilitator has seen.")
    if evaluation.safety_contexts:
        notice(f"Left out {evaluation.safety_contexts} turns that get the fixed safety reply.")
    print(json.dumps(_summary(evaluation), ensure_ascii=False) if args.json else _table(evaluation))
    if args.replies:
        _write_replies(evaluation, args.replies)
