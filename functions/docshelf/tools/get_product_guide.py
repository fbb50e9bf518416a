"""get_product_guide: the pages that the configuration names as a product's guide."""

from contextlib import suppress
from functools import partial

from pydantic import Field

from docshelf.toolkit.arguments import Arguments
from docshelf.toolkit.bundle import DEFAULT_CHARS, MOST_CHARS, Item, bundle, read_each
from docshelf.toolkit.declaration import Result, Tool
from docshelf_core.config.schema import Config, Guide, GuideSection
from docshelf_core.errors import BadInput, SourceError, one_line
from docshelf_core.reader import Reading
from docshelf_core.shelf import ALL, Shelf

_SECTION_CHARS = 50_000


class GetProductGuide(Arguments):
    """The arguments of `get_product_guide`."""

    product: str = Field(min_length=1)
    section: str = Field("", description='A section, or "all"')
    max_chars: int = Field(DEFAULT_CHARS, ge=1000, le=MOST_CHARS)


def get_product_guide(shelf: Shelf, arguments: GetProductGuide) -> Result:
    guides = {guide.product.lower(): guide for guide in shelf.config.guides}
    if (guide := guides.get(arguments.product.lower())) is None:
        raise BadInput(f'Unknown product "{one_line(arguments.product)}". Valid products: {", ".join(guides)}.')
    wanted = (arguments.section or _default(guide)).lower()
    sections = [section for section in guide.sections if wanted in {ALL, section.id.lower()}]
    if not sections:
        valid = ", ".join([*(section.id for section in guide.sections), ALL])
        raise BadInput(f'{guide.product} has no section "{one_line(wanted)}". Valid sections: {valid}.')
    items = []
    for section, outcome in zip(sections, read_each(shelf, sections, partial(_read, shelf)), strict=True):
        address = f"\nURL: {outcome.info.url}" if isinstance(outcome, Reading) else ""
        address += f"#{outcome.anchor}" if isinstance(outcome, Reading) and outcome.anchor else ""
        items.append(Item(f"# {section.title}{address}", section.id, outcome))
    return Result(bundle(items, arguments.max_chars, _SECTION_CHARS))


def _default(guide: Guide) -> str:
    return guide.default or guide.sections[0].id


def _read(shelf: Shelf, section: GuideSection) -> Reading:
    """From the first of its paths that the index lists, else the first that answers."""
    unlisted: list[Reading] = []
    errors: list[BadInput | SourceError] = []
    for path in section.paths:
        try:
            reading = shelf.read(path)
        except (BadInput, SourceError) as error:
            errors.append(error)
            continue
        if len(section.paths) == 1 or _is_listed(shelf, reading):
            return reading
        unlisted.append(reading)
    if unlisted:
        return unlisted[0]
    # A failure of the source is reported first, since the page may well exist.
    raise next((error for error in errors if isinstance(error, SourceError)), errors[0])


def _is_listed(shelf: Shelf, reading: Reading) -> bool:
    with suppress(SourceError):
        return shelf.open([reading.source]).indexed_sources[0].pack.find(reading.info.url) is not None
    return False


def _choices(config: Config) -> str:
    def sections(guide: Guide) -> str:
        default = _default(guide)
        return ", ".join(f"{each.id} (default)" if each.id == default else each.id for each in guide.sections)

    return "Products and sections: " + "; ".join(f"{guide.product}: {sections(guide)}" for guide in config.guides) + "."


TOOL = Tool(
    name="get_product_guide",
    title="Read a product guide",
    description="Read a product's official guide.",
    arguments=GetProductGuide,
    run=get_product_guide,
    available=lambda config: bool(config.guides),
    choices=_choices,
)
