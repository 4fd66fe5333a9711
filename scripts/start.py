"""Sets up .venv when it is missing or out of date, then starts the app. It needs only Python, on any system."""

import argparse
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INPUTS = ("requirements.txt", "requirements-dev.txt", "constraints.txt", "pyproject.toml")


def set_up(dev: bool) -> None:
    # The folder is part of it: an environment stops working when it is moved.
    wanted = hashlib.sha256(b"".join([bytes(ROOT), *((ROOT / name).read_bytes() for name in INPUTS)])).hexdigest()
    stamps = [VENV / name for name in (".set-up", ".set-up-dev")[: 1 + dev]]
    if PYTHON.exists() and all(stamp.exists() and stamp.read_text() == wanted for stamp in stamps):
        return
    print("Setting up GCSD. This needs the internet, and takes several minutes the first time.", flush=True)
    if not PYTHON.exists() or subprocess.run([str(PYTHON), "-m", "pip", "--version"], capture_output=True).returncode:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    packages = ["--editable", ".", *(["--requirement", "requirements-dev.txt"] if dev else [])]
    if subprocess.call([str(PYTHON), "-m", "pip", "install", "--constraint", "constraints.txt", *packages], cwd=ROOT):
        sys.exit("Setting up did not finish; the cause is above. Check the connection and free space, and start again.")
    for stamp in stamps:
        stamp.write_text(wanted)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is run by whichever Python the user has
        sys.exit("GCSD needs Python 3.11 or later: https://www.python.org/downloads/")
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to app.py.", allow_abbrev=False)
    parser.add_argument("--dev", action="store_true", help="also install what the tests need")
    parser.add_argument("--setup-only", action="store_true")
    args, for_app = parser.parse_known_args()
    set_up(args.dev)
    if args.setup_only:
        return 0
    with subprocess.Popen([str(PYTHON), "app.py", *for_app], cwd=ROOT) as app:
        try:
            return app.wait()
        except KeyboardInterrupt:  # The app got it too, and is writing its last backup.
            return app.wait()


if __name__ == "__main__":
    sys.exit(main())
