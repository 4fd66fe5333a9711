"""The facilitators on offer, described before any of them is loaded."""

from dataclasses import dataclass

from gcsd.dialogue.session import Language
from gcsd.facilitator.engines.endpoints import saved_endpoints
from gcsd.home import STARTER_NAME
from gcsd.model.checkpoint import ModelSource, readable_checkpoints
from gcsd.model.hub import cached_folder
from gcsd.wording import Text

SMALL_BASE = "HuggingFaceTB/SmolLM2-360M-Instruct"
CANTONESE_BASE = "Qwen/Qwen3-1.7B"
BASE_MEGABYTES = {
    SMALL_BASE: 730,
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": 3400,
    CANTONESE_BASE: 4100,
    "Qwen/Qwen3-4B": 8100,
    "HuggingFaceTB/SmolLM2-135M-Instruct": 270,
}

STARTER = Text(
    "A small model trained on model-written dialogues. It is not the paper's model.",
    "以模型撰寫的對話訓練的小型模型，並非論文中的模型。",
)
RETRAINED = Text("Retrained here, from {parent}.", "在此由 {parent} 再訓練而成。")
UNTUNED = Text("An untuned general model, given written instructions.", "未經微調的通用模型，只靠文字指示。")
REMOTE = Text("A remote service. The conversation leaves this machine.", "遠端服務，對話內容會傳送到本機以外。")


@dataclass(frozen=True)
class Offer:
    name: str  # What `load_facilitator` and `--model` take.
    description: Text
    tuned: bool  # In this language.
    checked: bool  # Its replies in this language have been measured (docs/facilitator.md).
    remote: bool = False
    downloaded: bool = True
    megabytes: int | None = None  # The base's download, where it is known.


def default_model(language: Language) -> str:
    return CANTONESE_BASE if language == "yue" else STARTER_NAME


def _speaks(base: str, language: Language) -> bool:
    return language == "en" or "smollm" not in base.lower()


def _offer(source: ModelSource, language: Language) -> Offer:
    if source.manifest is None:
        description = UNTUNED
    elif source.name == STARTER_NAME:
        description = STARTER
    else:
        parent = (source.manifest.parent or source.base).replace("\\", "/").rpartition("/")[2]
        description = RETRAINED.filled(parent=parent)
    return Offer(
        source.name,
        description,
        tuned=source.manifest is not None and language in source.manifest.languages,
        checked=source.name == STARTER_NAME,
        downloaded=cached_folder(source.base) is not None,
        megabytes=BASE_MEGABYTES.get(source.base),
    )


def offered(language: Language) -> list[Offer]:
    """The default first. It is read afresh each time, so a new checkpoint needs no restart."""
    sources = [*readable_checkpoints(), *(ModelSource(name, name) for name in BASE_MEGABYTES)]
    offers = [_offer(source, language) for source in sources if _speaks(source.base, language)]
    offers += [Offer(endpoint.name, REMOTE, tuned=False, checked=False, remote=True) for endpoint in saved_endpoints()]
    return sorted(offers, key=lambda offer: offer.name != default_model(language))
