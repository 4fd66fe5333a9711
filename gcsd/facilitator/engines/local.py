"""Writing replies with a model on this machine."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np
import torch

from gcsd.dialogue.session import Session
from gcsd.facilitator.engines.pool import Cache, Pool, Prompt
from gcsd.facilitator.engines.runner import Floats, Runner
from gcsd.facilitator.engines.sampling import sample
from gcsd.facilitator.reply import CutOff
from gcsd.model.checkpoint import ModelSource
from gcsd.model.context import Context, ModelInput
from gcsd.model.planner import Plan
from gcsd.model.soft_prompt import GroupEmbedding
from gcsd.model.vocabulary import Vocabulary

READ_CHUNK = 256  # Tokens. Attention's scratch memory grows with it.
BROKEN = "\ufffd"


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
        self._group, self._shots = group, shots
        self._lock = threading.RLock()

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

    def write(self, session: Session, plan: Plan, seed: int) -> Generator[str, None, None]:
        prompt = self.embed(self.context(session).prompt(plan))
        ids: list[int] = []
        shown = 0
        with closing(self.tokens(session.id, prompt, seed)) as tokens:
            for token in tokens:
                if token in self.vocabulary.stop_ids:
                    return
                ids.append(token)
                # A character can take several tokens. Its first ones show as BROKEN until the rest arrive.
                text = self.vocabulary.decode(ids).replace(BROKEN, "")
                if len(text) > shown:
                    yield text[shown:]
                    shown = len(text)
                if len(ids) == self.sampling.max_tokens:
                    raise CutOff

    def tokens(self, conversation: str, prompt: Prompt, seed: int) -> Generator[int, None, None]:
        with self._reading(conversation, prompt) as (cache, logits):
            while True:
                token = sample(logits[0, : self.vocabulary.size], self.sampling, seed, len(cache.ids) - len(prompt.ids))
                yield token
                with self._lock:
                    logits = cache.read([token], self.runner.embed(np.array([token])))

    @contextmanager
    def _reading(self, conversation: str, prompt: Prompt) -> Iterator[tuple[Cache, Floats]]:
        with self._lock:
            cache = self.pool.take(conversation, prompt)
        try:
            while len(cache.ids) < len(prompt.ids):
                with self._lock:
                    logits = cache.read_prompt(prompt, READ_CHUNK)
                    self.pool.trim()
            yield cache, logits
        finally:
            cache.in_use = False

    def read_ahead(self, session: Session) -> None:
        if self.source.layout.soft_prompt != "prefix":
            with self._reading(session.id, self.embed(self.context(session).history())):
                pass
