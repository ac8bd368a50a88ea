"""Model cards and data cards."""

from dataclasses import asdict

from jinja2 import Environment, PackageLoader, StrictUndefined

from augment.discourse import senses

LICENCES = {
    "ted": "TED's transcripts are CC BY-NC-ND 4.0. Text derived from them may not be passed on: "
    "publish these pairs as offsets.",
    "pdtb": "The licence of the corpus that was mined applies. The PDTB's (LDC2019T05) forbids "
    "passing its text on; GDTB's texts have various Creative Commons licences.",
    "text": "The licence of the texts that were mined applies.",
}

_TEMPLATES = Environment(
    loader=PackageLoader("augment.publishing"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.globals.update(asdict=asdict, short=senses.short, licences=LICENCES)


def model_card(run: object) -> str:
    return _TEMPLATES.get_template("model_card.md").render(run=run)


def data_card(dataset: object, *, offsets: bool) -> str:
    return _TEMPLATES.get_template("data_card.md").render(dataset=dataset, offsets=offsets)
