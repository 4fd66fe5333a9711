"""The `gcsd` command. Each module here has `add_arguments(parser)` and `run(args)`."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

from gcsd.wording import GcsdError

COMMANDS = {
    "reply": "give the facilitator's next turn for each dialogue",
    "screen": "screen elders' lines for risk",
    "convert": "turn a transcript into dialogues",
    "merge": "add the annotations of another installation",
    "simulate": "write simulated dialogues (PGSS)",
    "train": "train a new facilitator (SFT, then MRPO)",
    "score": "score replies against references",
    "evaluate": "compare facilitators on held-out dialogues",
    "report": "report ratings and preferences",
    "bench": "measure speed",
    "endpoints": "list, save or remove OpenAI-compatible endpoints",
    "users": "manage accounts",
    "publish": "publish the app as a Hugging Face Space",
}


def notice(message: str) -> None:
    """Progress and notices go to standard error, so that results can be piped."""
    print(message, file=sys.stderr, flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # Windows pipes default to a code page without Chinese.
    parser = argparse.ArgumentParser(prog="gcsd", description="Group Cognitive Stimulation Therapy dialogue.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if arguments[:1] == [name]:  # Only the chosen command is imported: most need no torch.
            module = importlib.import_module(f"gcsd.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(arguments)
    try:
        args.run(args)
    except GcsdError as error:
        notice(f"gcsd {args.command}: {error}")
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        notice(f"gcsd {args.command}: {place}{error.strerror or error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
