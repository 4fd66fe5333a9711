"""Writing replies with a model on this machine."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from gcsd.dialogue.session import Session
from gcsd.facilitator.engines.phrasebook import Phrasebook
from gcsd.facilitator.engines.pool import Cache, Pool, Prompt, trim_pools
from gcsd.facilitator.engines.runner import Floats, Runner
from gcsd.facilitator.engines.sampling import sample
from gcsd.facilitator.engines.traffic import TRAFFIC
from gcsd.facilitator.reply import FREELY, CutOff, Steer
from gcsd.model.checkpoint import ModelSource, Sampling
from gcsd.model.context import Context, ModelInput
from gcsd.model.planner import Plan
from gcsd.model.soft_prompt import GroupEmbedding
from gcsd.model.vocabulary import Vocabulary

READ_CHUNK = 256  # Tokens. Attention's scratch memory grows with it.
READ_AHEAD_CHUNK = 32  # A reply waits for one of these at most.
BROKEN = "\ufffd"
BRANCHING_TEMPERATURE = 0.8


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
        self.phrasebook = Phrasebook.of_starter(vocabulary, source.manifest.languages if source.manifest else ())
        self._group, self._shots = group, shots
        self._reading_ahead: dict[str, Session] = {}

    def context(self, session: Session) -> Context:
        return Context(self.vocabulary, self.source.layout, session, shots=self._shots)

    @torch.no_grad()
    def embed(self, model_input: ModelInput) -> Prompt:
        if self._group is None:
            embeddings = self.runner.embed(np.array(model_input.ids))
        else:
            embeddings = self._group(model_input, lambda ids: torch.from_numpy(self.runner.embed(ids.numpy()))).numpy()
        places = [block.start + seat for block in model_input.soft_blocks for seat in range(len(block.state))]
        return Prompt(model_input.ids, embeddings, {place: embeddings[place].copy() for place in places})

    def write(self, session: Session, plan: Plan, seed: int, steer: Steer = FREELY) -> Generator[str, None, None]:
        with TRAFFIC.replying():
            self._reading_ahead.pop(session.id, None)
            laid_out = self.context(session).prompt(plan)
            begun = list(self.vocabulary.encode(steer.start))
            laid_out.ids += begun
            yield from self.complete(session.id, self.embed(laid_out), seed, steer.tried, begun)

    def _sampling_after(self, text: str, tried: Sequence[str]) -> Sampling:
        """A small model makes most sense when sampled coldly, so it is warmed only until it has left earlier drafts."""
        if any(draft.startswith(text.lstrip()) for draft in tried):
            return self.sampling.replace(temperature=max(self.sampling.temperature, BRANCHING_TEMPERATURE))
        return self.sampling

    def complete(
        self, conversation: str, prompt: Prompt, seed: int, tried: Sequence[str] = (), begun: Sequence[int] = ()
    ) -> Generator[str, None, None]:
        """`begun` are the prompt's last tokens, where those are already part of the reply."""
        ids = list(begun)
        text, shown = self.vocabulary.decode(ids), 0
        guessed: list[tuple[int, Floats]] = []  # Tokens read on a guess, each with the logits after it.
        with self.reading(conversation, prompt) as (cache, logits):
            while True:
                token = self.choose(logits, self._sampling_after(text, tried), seed, len(ids))
                if token in self.vocabulary.stop_ids:
                    yield from filter(None, [text[shown:]])
                    return
                if len(ids) >= self.sampling.max_tokens:
                    raise CutOff
                ids.append(token)
                # A character can take several tokens. Its first ones show as BROKEN until the rest arrive.
                text = self.vocabulary.decode(ids).replace(BROKEN, "")
                if len(text) > shown:
                    yield text[shown:]
                    shown = len(text)
                if not (guessed and guessed[0][0] == token):
                    guessed = self._read_with_guesses(cache, ids, wrong=len(guessed))
                _, logits = guessed.pop(0)

    def _read_with_guesses(self, cache: Cache, ids: list[int], wrong: int) -> list[tuple[int, Floats]]:
        """Reads the reply's newest token and what may follow it, in place of the last guesses that were `wrong`."""
        tokens = [ids[-1], *self.phrasebook.guess(ids)]
        with TRAFFIC.step:
            cache.keep(len(cache.ids) - wrong)
            return list(zip(tokens, cache.read(tokens, self.runner.embed(np.array(tokens)), len(tokens)), strict=True))

    def choose(self, logits: Floats, sampling: Sampling, seed: int, position: int) -> int:
        return sample(logits[: self.vocabulary.size], sampling, seed, position)

    @contextmanager
    def reading(self, conversation: str, prompt: Prompt) -> Iterator[tuple[Cache, Floats]]:
        """A cache that has read the prompt and is the caller's alone, and the logits for the next token."""
        with TRAFFIC.step:
            cache = self.pool.take(conversation, prompt)
        try:
            while len(cache.ids) < len(prompt.ids):
                with TRAFFIC.step:
                    logits = cache.read_prompt(prompt, READ_CHUNK)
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
                    cache.read_prompt(prompt, READ_AHEAD_CHUNK)
                finally:
                    cache.in_use = False
                trim_pools()
                if len(cache.ids) == len(prompt.ids):
                    break
        if self._reading_ahead.get(session.id) is session:
            self._reading_ahead.pop(session.id, None)
