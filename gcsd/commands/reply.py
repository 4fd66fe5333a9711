"""`gcsd reply SESSIONS.jsonl`"""

import argparse
import json
from pathlib import Path

from gcsd.commands import notice
from gcsd.dialogue.files import read_sessions
from gcsd.facilitator.catalog import default_model
from gcsd.facilitator.facilitator import load_facilitator, safety_check, turn_seed
from gcsd.wording import GcsdError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sessions", type=Path, help="dialogues, one JSON object a line")
    parser.add_argument("--model", help="a checkpoint, base model or endpoint (default: by language)")
    parser.add_argument("--seed", type=int, help="makes the replies repeatable")


def run(args: argparse.Namespace) -> None:
    sessions = read_sessions(args.sessions)
    if not sessions:
        raise GcsdError(f"{args.sessions.name}: the file has no dialogues.")
    for session in sessions:
        seed = None if args.seed is None else turn_seed(args.seed, session)
        name = args.model or default_model(session.language)
        reply = safety_check(session) or load_facilitator(name, lambda text: notice(text.en)).reply(session, seed=seed)
        line = {"id": session.id, "dialogue": reply.dialogue, "to": reply.plan.to, "source": reply.source}
        print(json.dumps({**line, "move": reply.plan.move, "rejected": reply.rejected}, ensure_ascii=False), flush=True)
