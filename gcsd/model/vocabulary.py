"""A base model's tokens, plus one for each speaker."""

import json
from functools import cached_property, lru_cache
from pathlib import Path

from tokenizers import Encoding, Tokenizer
from transformers import AutoTokenizer

from gcsd.dialogue.session import ASSISTANT, SEATS
from gcsd.model.layout import Layout
from gcsd.wording import GcsdError

SPEAKERS = (ASSISTANT, *SEATS)
BROKEN = "\ufffd"  # How the first tokens of a character decode, until the rest arrive.


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise GcsdError(f"{folder.name}: this model has no chat template. Choose an instruction-tuned model.")
        self.size = len(tokenizer)  # Speaker tokens come after these. A model reads them and never writes them.
        tokenizer.add_tokens([f"[{speaker}]" for speaker in SPEAKERS], special_tokens=True)
        self.tokenizer = tokenizer
        self.speaker_ids = {speaker: tokenizer.convert_tokens_to_ids(f"[{speaker}]") for speaker in SPEAKERS}

        # People's words go through a copy that knows no added token, so a typed "<|im_end|>" stays text.
        plain = json.loads(tokenizer.backend_tokenizer.to_str())
        self._plain = Tokenizer.from_str(json.dumps({**plain, "added_tokens": [], "truncation": None, "padding": None}))
        self.spell = lru_cache(maxsize=4096)(self._spell)

        system, user, reply = "\ue000", "\ue001", "\ue002"  # Stand-ins that show where the template puts each text.
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        asked = tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": user}]
        answered = tokenizer.apply_chat_template(messages, tokenize=False)
        self.before_system = self._frame(asked.split(system)[0])
        self.after_system = self._frame(asked.split(system)[1].split(user)[0])
        self.before_reply = self._frame(asked.split(user)[1])
        self.end_of_reply, *self.after_reply = self._frame(answered.split(reply)[1].split(user)[0])
        self.stop_ids = frozenset({self.end_of_reply, tokenizer.eos_token_id} - {None})

    @cached_property
    def line_ends(self) -> frozenset[int]:
        """The tokens that end a turn in a script. One may begin with the turn's last mark, as "?\\n" does."""
        texts = self.tokenizer.backend_tokenizer.decode_batch([[token] for token in range(self.size)])
        return frozenset(token for token, text in enumerate(texts) if "\n" in text) | self.stop_ids

    def ends(self, layout: Layout) -> frozenset[int]:
        return self.line_ends if layout.is_script else self.stop_ids

    def said(self, ids: list[int], layout: Layout) -> str:
        """The words of a turn that a model wrote, which may include the token that ended it."""
        text = self.decode([token for token in ids if token not in self.stop_ids])
        return text.partition("\n")[0].lstrip() if layout.is_script else text

    def _frame(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def _spell(self, text: str) -> Encoding:
        return self._plain.encode(text, add_special_tokens=False)

    def encode(self, text: str) -> list[int]:
        return self.spell(text).ids

    def decode(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids, skip_special_tokens=False, clean_up_tokenization_spaces=False)
