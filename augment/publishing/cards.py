"""Model cards and data cards, with the header that the Hugging Face hub reads."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from huggingface_hub import DatasetCard, DatasetCardData, ModelCard, ModelCardData

TEMPLATES = Path(__file__).with_name("templates")
TAGS = ["discourse-relations", "pdtb"]
LICENCES = {
    "ted": "TED's transcripts are CC BY-NC-ND 4.0. Text derived from them may not be passed on: "
    "publish these pairs as offsets.",
    "pdtb": "The licence of the corpus that was mined applies. The PDTB's (LDC2019T05) forbids "
    "passing its text on; GDTB's texts have various Creative Commons licences.",
    "text": "The licence of the texts that the pairs come from applies.",
}


def model_card(run: Any) -> ModelCard:
    encoder = run.settings.encoder
    header = ModelCardData(
        language="en",
        pipeline_tag="text-classification",
        base_model=None if Path(encoder).is_absolute() else encoder,
        tags=TAGS,
    )
    template = str(TEMPLATES / "model_card.md")
    card: ModelCard = ModelCard.from_template(
        header, template, run=run, settings=asdict(run.settings)
    )
    return card


def data_card(dataset: Any, *, offsets: bool) -> DatasetCard:
    header = DatasetCardData(
        language="en",
        task_categories=["text-classification"],
        tags=TAGS,
    )
    template = str(TEMPLATES / "data_card.md")
    card: DatasetCard = DatasetCard.from_template(
        header, template, dataset=dataset, offsets=offsets, licences=LICENCES
    )
    return card
