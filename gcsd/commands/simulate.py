"""`gcsd simulate --model M --count N`: simulated meetings (PGSS)."""

import argparse
import random
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from gcsd.commands import notice
from gcsd.commands.arguments import between
from gcsd.dialogue.cst import THEMES
from gcsd.dialogue.session import Session
from gcsd.facilitator.engines.endpoints import find_endpoint
from gcsd.model.checkpoint import Sampling
from gcsd.simulation.authors import Pace, local_author, remote_author
from gcsd.simulation.prompt import pgss_prompt, scenario
from gcsd.simulation.run import resuming, simulate
from gcsd.wording import GcsdError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", help="a saved endpoint, URL#model, or a general model's hub name or folder")
    add("--count", type=between(int, 1, 50_000), default=10, help="dialogues in this language (default 10)")
    add("--language", type=str.lower, choices=("en", "yue"), default="en")
    add("--theme", type=str.capitalize, choices=THEMES, action="append", default=[], help="default: all, in turn")
    add("--output", type=Path, help="add to this file until it holds --count; run again to resume")
    add("--workers", type=between(int, 1, 64), default=4, help="requests to an endpoint at once (default 4)")
    add("--per-minute", type=between(float, 0.01, 100_000), help="most requests a minute")
    add("--timeout", type=between(float, 1, 86_400), default=600, help="seconds for one dialogue (default 600)")
    add("--temperature", type=between(float, 0, 2), default=0.9, help="default 0.9")
    add("--max-tokens", type=between(int, 1, 30_000), default=8000, help="for one dialogue (default 8000)")
    add("--seed", type=int, help="makes the scenarios repeatable")
    add("--show-prompt", action="store_true", help="print one prompt, and send nothing")


def run(args: argparse.Namespace) -> None:
    seed = random.getrandbits(31) if args.seed is None else args.seed
    scenarios = partial(scenario, language=args.language, themes=args.theme, seed=seed)
    if args.show_prompt:
        print(pgss_prompt(scenarios(1)))
        return
    if not args.model:
        raise GcsdError(
            "Say which model writes the dialogues: --model takes a saved endpoint, URL#model or a hub name."
        )
    nothing_yet: list[Session] = []
    printing = nullcontext((nothing_yet, lambda session: print(session.to_json(), flush=True)))
    with resuming(args.output) if args.output else printing as (earlier, keep):
        have = sum(session.language == args.language for session in earlier)
        if have:
            notice(f"{args.output.name} holds {have:,} of {args.count:,} already.")
        if have >= args.count:
            return
        sampling = Sampling(temperature=args.temperature, max_tokens=args.max_tokens)
        if endpoint := find_endpoint(args.model):
            author = remote_author(endpoint, sampling, Pace(args.per_minute), args.timeout, notice)
        else:
            author = local_author(args.model, sampling, notice)
        for session in simulate(author, scenarios, args.count - have, earlier, args.workers if endpoint else 1, notice):
            keep(session)
