"""Writing replies with a model on this machine."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Session
from gcsd.dialogue.text import word_gap
from gcsd.engines.copying import ending, leaning
from gcsd.engines.expecting import Expectation, first_sentences
from gcsd.engines.phrasebook import Guess, Phrasebook, likely_run, quotation
from gcsd.engines.pool import Cache, Pool, Prompt, trim_pools
from gcsd.engines.runner import Floats, Runner
from gcsd.engines.sampling import sample
from gcsd.engines.traffic import TRAFFIC
from gcsd.engines.variety import freshened, worn_openings
from gcsd.engines.writer import FREELY, CutOff, Steer
from gcsd.model.checkpoint import ModelSource, Sampling
from gcsd.model.context import Context
from gcsd.model.inputs import ModelInput
from gcsd.model.soft_prompt import GroupEmbedding, RememberedPrompts
from gcsd.model.vocabulary import BROKEN, Vocabulary

READ_CHUNK = 256  # Tokens. Attention's scratch memory grows with it.
READ_AHEAD_CHUNK = 32  # A reply waits for one of these at most.
NEXT_TURN = 96  # Tokens. Room for them is made beforehand, since moving a cache takes as long as two steps.
BRANCHING_TEMPERATURE = 0.8
GUESSING_UP_TO = 2  # Replies at once. With more, their shared step has no arithmetic to spare.


class Guide(NamedTuple):
    """What a reply's plan says of its words. Each is given the reply's tokens so far."""

    nudge: Callable[[Floats, list[int]], Floats]  # Changes the next token's logits.
    guesses: Callable[[list[int]], Iterable[Guess]]
    ending: Callable[[list[int]], str | None]


UNGUIDED = Guide(lambda logits, ids: logits, lambda ids: (), lambda ids: None)


def _warmed(sampling: Sampling, text: str, tried: Sequence[str]) -> Sampling:
    """A small model makes most sense when sampled coldly, so it is warmed only until it has left earlier drafts."""
    if any(draft.startswith(text.lstrip().replace(BROKEN, "")) for draft in tried):
        return sampling.replace(temperature=max(sampling.temperature, BRANCHING_TEMPERATURE))
    return sampling


def _make_room(cache: Cache, length: int) -> None:
    """Older caches go before this one is filled, so that the pool's budget also holds at its peak."""
    cache.memory.reserve(len(cache.ids), length)
    with TRAFFIC.step:
        trim_pools()


class LocalWriter:
    def __init__(
        self,
        source: ModelSource,
        vocabulary: Vocabulary,
        group: GroupEmbedding | None,
        runner: Runner,
        shots: Sequence[Session] = (),
    ) -> None:
        self.engine = runner.name
        self.source, self.vocabulary, self.runner, self.sampling = source, vocabulary, runner, source.sampling
        self.pool = Pool(runner)
        # An untuned model does not use the corpus's phrases.
        languages = source.manifest.languages if source.manifest else ()
        self.phrasebook = Phrasebook.of_starter(vocabulary, languages, source.layout.is_script)
        for language in languages if source.layout.is_script else ():
            first_sentences(language)  # Now, so that no reply waits for them.
        self.memory = runner.memory
        self._ends = vocabulary.ends(source.layout)
        self._group, self._shots = group, shots
        self._soft_prompts = RememberedPrompts(group) if group else None
        self._reading_ahead: dict[str, Session] = {}
        self._latest: tuple[Session, Context] | None = None

    def context(self, session: Session) -> Context:
        """One reply asks for it several times."""
        if (latest := self._latest) is None or latest[0] is not session:
            latest = self._latest = session, Context(self.vocabulary, self.source.layout, session, shots=self._shots)
        return latest[1]

    def _table(self, ids: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self.runner.embed(ids.numpy()))

    @torch.no_grad()
    def embed(self, model_input: ModelInput) -> Prompt:
        if self._group is None:
            embeddings = self.runner.embed(np.array(model_input.ids))
        else:
            embeddings = self._group(model_input, self._table, self._soft_prompts).numpy()
        places = [place for block in model_input.soft_blocks for place in block.places]
        return Prompt(model_input.ids, embeddings, {place: embeddings[place].copy() for place in places})

    def write(self, session: Session, plan: Plan, seed: int, steer: Steer = FREELY) -> Generator[str, None, None]:
        with TRAFFIC.replying():
            self.stop_reading_ahead(session)
            laid_out = self.context(session).prompt(plan)
            gap = word_gap(session.language) if steer.start and self.source.layout.is_script else ""
            begun = list(self.vocabulary.encode(gap + steer.start))
            laid_out.ids += begun
            guide = self._guide(session, plan) if self.source.layout.is_script else UNGUIDED
            yield from self.complete(session.id, self.embed(laid_out), seed, steer.tried, begun, guide=guide)

    def _guide(self, session: Session, plan: Plan) -> Guide:
        """Away from its own last replies, and on through written words."""
        words, layout = self.vocabulary, self.source.layout
        worn = worn_openings(session, plan, words)
        return Guide(
            lambda logits, ids: leaning(freshened(logits, words.said(ids, layout), worn), ids, plan, session, words),
            Expectation(plan, session, words).guesses,
            lambda ids: ending(words.said(ids, layout), plan) if self.sampling.finishes_written else None,
        )

    def complete(
        self,
        conversation: str,
        prompt: Prompt,
        seed: int,
        tried: Sequence[str] = (),
        begun: Sequence[int] = (),
        sampling: Sampling | None = None,
        guide: Guide = UNGUIDED,
    ) -> Generator[str, None, None]:
        """`begun` are the prompt's last tokens, where those are already part of the reply."""
        sampling, ids = sampling or self.sampling, list(begun)
        text = self.vocabulary.said(ids, self.source.layout)
        shown = 0
        ahead = list(self._guesses(ids, prompt, guide))
        with self.reading(conversation, prompt, ahead) as (cache, (logits, *after)):
            guessed = list(zip(ahead, after, strict=True))  # Tokens read on a guess, each with the logits after it.
            while True:
                token = self.choose(guide.nudge(logits, ids), _warmed(sampling, text, tried), seed, len(ids))
                if token not in self._ends and len(ids) >= sampling.max_tokens:
                    raise CutOff
                ids.append(token)
                text = self.vocabulary.said(ids, self.source.layout)
                rest = self._rest(ids, guide)
                whole = text.replace(BROKEN, "") + (rest or "")
                if len(whole) > shown:
                    yield whole[shown:]
                    shown = len(whole)
                if rest is not None:
                    return
                if not (guessed and guessed[0][0] == token):
                    guessed = self._read(cache, [token, *self._guesses(ids, prompt, guide)], wrong=len(guessed))
                _, logits = guessed.pop(0)

    def _rest(self, ids: list[int], guide: Guide) -> str | None:
        """The reply's last words, once the model has no more to choose."""
        return "" if ids[-1] in self._ends else guide.ending(ids)

    def _guesses(self, ids: list[int], prompt: Prompt, guide: Guide) -> Iterator[int]:
        def guesses(known: list[int]) -> list[Guess]:
            quoted = quotation(known, prompt.ids, self.vocabulary.size)
            return [*guide.guesses(known), *quoted, *self.phrasebook.guess(known)]

        known = list(ids)
        for token in likely_run(ids, guesses) if TRAFFIC.replies <= GUESSING_UP_TO else ():
            known.append(token)
            if self._rest(known, guide) is not None:
                return
            yield token

    def _read(self, cache: Cache, tokens: list[int], wrong: int) -> list[tuple[int, Floats]]:
        """Reads the reply's newest token and what may follow it, in place of the last guesses that were `wrong`."""
        with TRAFFIC.step:
            cache.keep(len(cache.ids) - wrong)
        return list(zip(tokens, cache.read(tokens, self.runner.embed(np.array(tokens)), len(tokens)), strict=True))

    def choose(self, logits: Floats, sampling: Sampling, seed: int, position: int) -> int:
        return sample(logits[: self.vocabulary.size], sampling, seed, position)

    @contextmanager
    def reading(self, conversation: str, prompt: Prompt, ahead: Sequence[int] = ()) -> Iterator[tuple[Cache, Floats]]:
        """A cache that is the caller's alone, and the logits after the prompt and after each token read `ahead`."""
        with TRAFFIC.step:
            cache = self.pool.take(conversation, prompt)
        try:
            _make_room(cache, len(prompt.ids) + len(ahead))
            while len(cache.ids) + READ_CHUNK < len(prompt.ids):
                cache.read_prompt(prompt, READ_CHUNK)
            logits = cache.read_prompt(prompt, READ_CHUNK, ahead, self.runner.embed(np.array(ahead, np.int64)))
            with TRAFFIC.step:
                trim_pools()
            yield cache, logits
        finally:
            cache.in_use = False

    def read_ahead(self, session: Session) -> None:
        """Pauses for any reply, and ends once this conversation has a reply asked of it or something newer to read."""
        if self.source.layout.soft_prompt == "prefix":
            return  # The next line will change the very first vectors.
        self._reading_ahead[session.id] = session
        prompt = self.embed(self.context(session).history())
        while TRAFFIC.wait_until_idle():
            with TRAFFIC.step:
                if self._reading_ahead.get(session.id) is not session:
                    return
                cache = self.pool.take(session.id, prompt)
            try:
                _make_room(cache, len(prompt.ids) + NEXT_TURN)
                cache.read_prompt(prompt, READ_AHEAD_CHUNK)
                finished = len(cache.ids) == len(prompt.ids)
            finally:
                cache.in_use = False
            if finished:
                break
        with TRAFFIC.step:
            trim_pools()
        if self._reading_ahead.get(session.id) is session:
            self.stop_reading_ahead(session)

    def stop_reading_ahead(self, session: Session) -> None:
        self._reading_ahead.pop(session.id, None)
