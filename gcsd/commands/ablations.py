"""`gcsd ablations`: one JSON object (docs/evaluating.md)."""

import argparse
import json

from gcsd.bench.ablations import losses_for_seed, summarise
from gcsd.bench.options import Options
from gcsd.commands.arguments import between


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", default=Options.train_model, help="the base to train (default %(default)s)")
    add("--language", type=str.lower, choices=("en", "yue"), default="en")
    add("--seeds", type=between(int, 2, 100), default=3, help="runs of each variant (default %(default)s)")
    add("--tokens", type=between(int, 500, 10**6), default=14_000, help="read by each run (default %(default)s)")


def run(args: argparse.Namespace) -> None:
    by_seed = [losses_for_seed(args.model, args.language, args.tokens, seed) for seed in range(args.seeds)]
    print(json.dumps({"model": args.model, **summarise(by_seed)}))
