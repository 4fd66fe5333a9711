"""What only a script checkpoint can do: hear which move the talk calls for, and play an elder."""

from collections.abc import Generator, Mapping
from typing import TypeVar

from scipy.special import log_softmax

from gcsd.dialogue.session import Move, Session
from gcsd.engines.local import LocalWriter
from gcsd.engines.traffic import TRAFFIC
from gcsd.model.checkpoint import Sampling
from gcsd.model.frames import ScriptFrame

# Elders may surprise more than a facilitator should, but warm sampling garbles their Cantonese.
ELDER_SAMPLING = Sampling(temperature=0.45, top_p=0.9, max_tokens=120)

Option = TypeVar("Option")


class ScriptWriter(LocalWriter):
    def choose_move(self, session: Session, moves: Mapping[Move, float]) -> Move:
        frame = self._frame(session)
        return self._likeliest(session, frame.before_move(), {move: frame.move_ids(move) for move in moves}, moves)

    def choose_addressee(self, session: Session, move: Move, seats: Mapping[str, float]) -> str:
        frame = self._frame(session)
        names = {seat: frame.addressee_ids(seat) for seat in seats}
        return self._likeliest(session, frame.before_move() + frame.move_ids(move), names, seats)

    def speak_as(self, session: Session, seat: str, seed: int) -> Generator[str, None, None]:
        with TRAFFIC.replying():
            self.stop_reading_ahead(session)
            prompt = self.embed(self.context(session).elder_prompt(seat))
            yield from self.complete(session.id, prompt, seed, sampling=ELDER_SAMPLING)

    def line_odds(self, session: Session, seat: str, line: str) -> float:
        ids = self._frame(session).reply_ids(line)
        self.stop_reading_ahead(session)
        prompt = self.embed(self.context(session).elder_prompt(seat))
        with TRAFFIC.replying(), self.reading(session.id, prompt, ids[:-1]) as (_, logits):
            return float(log_softmax(logits, axis=1)[range(len(ids)), ids].mean())

    def _frame(self, session: Session) -> ScriptFrame:
        frame = self.context(session).frame
        assert isinstance(frame, ScriptFrame)
        return frame

    def _likeliest(
        self, session: Session, after: list[int], options: Mapping[Option, list[int]], odds: Mapping[Option, float]
    ) -> Option:
        """The model is asked only where the options' tokens part. All that it reads, the reply needs anyway."""
        left, depth = dict(options), 0
        while len(left) > 1 and all(len(ids) > depth for ids in left.values()):
            if len({ids[depth] for ids in left.values()}) > 1:
                laid_out = self.context(session).history()
                laid_out.ids += after + next(iter(left.values()))[:depth]
                self.stop_reading_ahead(session)
                with TRAFFIC.replying(), self.reading(session.id, self.embed(laid_out)) as (_, [logits]):
                    _, chosen = max((logits[ids[depth]] + odds[option], ids[depth]) for option, ids in left.items())
                left = {option: ids for option, ids in left.items() if ids[depth] == chosen}
            depth += 1
        return next(iter(left))
