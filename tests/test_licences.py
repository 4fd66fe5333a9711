from gcsd.engines import name_tagger
from gcsd.facilitator.catalog import BASE_MEGABYTES
from gcsd.facilitator.safety.encoder import ENGLISH, MULTILINGUAL
from gcsd.model.checkpoint import readable_checkpoints
from gcsd.model.scorers import BERT_MODELS
from gcsd.training.settings import PAPER_BASE
from tests.conftest import ROOT


def test_every_model_that_is_downloaded_has_its_licence_listed(home):
    bases = {source.base for source in readable_checkpoints()}
    models = {*bases, *BASE_MEGABYTES, PAPER_BASE, ENGLISH.name, MULTILINGUAL.name, name_tagger.MODEL}
    models |= {name for name, _ in BERT_MODELS.values()}
    page = (ROOT / "docs/licences.md").read_text(encoding="utf-8")
    assert {model for model in models if f"`{model}`" not in page} == set()
