#!/bin/sh
# Double-click on macOS to set up GCSD and open it in the browser.
cd "$(dirname "$0")" || exit 1
for python in .venv/bin/python python3.12 python3.11 python3.13 python3; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        exec "$python" scripts/start.py --open "$@"
    fi
done
echo "GCSD needs Python 3.11 or later. Install Python 3.12 from https://www.python.org/downloads/ and start GCSD again."
exit 1
