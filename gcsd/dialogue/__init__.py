"""Dialogues: their types, files and cleaning."""
