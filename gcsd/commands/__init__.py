"""The `gcsd` command. Each module here has `add_arguments(parser)` and `run(args)`."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

from gcsd import __version__
from gcsd.commands.arguments import add_output, printing_to_output
from gcsd.training.process import let_idle_threads_sleep
from gcsd.wording import GcsdError, notice

COMMANDS = {
    "reply": "give the facilitator's next turn for each dialogue",
    "screen": "screen elders' lines for risk",
    "debrief": "look back on how the facilitator led each dialogue",
    "convert": "turn a transcript into dialogues",
    "merge": "add the annotations of another installation",
    "simulate": "write simulated dialogues (PGSS)",
    "train": "train a new facilitator (SFT, then MRPO)",
    "score": "score replies against references",
    "evaluate": "compare facilitators on held-out dialogues",
    "report": "report ratings and preferences",
    "bench": "measure speed",
    "tastes": "measure whether retraining picks up scripted raters' tastes",
    "ablations": "measure what each part of the method adds",
    "checkpoints": "list, export or import trained facilitators",
    "endpoints": "list, save or remove OpenAI-compatible endpoints",
    "users": "manage accounts",
    "publish": "publish the app as a Hugging Face Space",
}
# These print data, and get `--output`. `simulate` has its own, which resumes.
PRINT_DATA = {"reply", "screen", "debrief", "convert", "score", "evaluate", "report", "bench", "tastes", "ablations"}
TRAIN = {"train", "tastes", "ablations"}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # Windows pipes default to a code page without Chinese.
    parser = argparse.ArgumentParser(prog="gcsd", description="Group Cognitive Stimulation Therapy dialogue.")
    parser.add_argument("--version", action="version", version=f"gcsd {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if arguments[:1] == [name]:  # Only the chosen command is imported: most need no torch.
            if name in TRAIN:
                let_idle_threads_sleep()
            module = importlib.import_module(f"gcsd.commands.{name}")
            module.add_arguments(command)
            if name in PRINT_DATA:
                add_output(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(arguments)
    try:
        with printing_to_output(args):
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
