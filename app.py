"""Starts the app, on your own computer or on a Hugging Face Space: python app.py [--port N] [--host H] [--open]"""

from ui.main import main

if __name__ == "__main__":
    raise SystemExit(main())
