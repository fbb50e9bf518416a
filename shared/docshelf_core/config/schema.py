"""What docshelf serves: the contents of `docshelf.toml`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, PrivateAttr, ValidationInfo, model_validator

from docshelf_core.options import Options, Table, Words
from docshelf_core.sources.kinds import kind_of, spec_class
from docshelf_core.sources.spec import ConfiguredSpec


def _spec(table: Any, info: ValidationInfo) -> Any:
    """Validate a `[[sources]]` table as the kind that it describes."""
    if not isinstance(table, dict):
        raise ValueError("must be a table")
    return spec_class(kind_of(table)).model_validate(table, context=info.context)


class GuideSection(Table):
    """One page of a product guide."""

    id: str
    title: str
    paths: Words = Field(min_length=1)  # They are tried in order.


class Guide(Table):
    """The pages that `get_product_guide` gives for one product."""

    product: str
    default: str = ""  # A section's id. Without it, the first section is the default.
    sections: tuple[GuideSection, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _default_is_a_section(self) -> Self:
        ids = [section.id for section in self.sections]
        if self.default and self.default not in ids:
            raise ValueError(f"`default` must be the id of one of its sections: {', '.join(ids)}")
        return self


class Config(Options):
    """The whole of `docshelf.toml`."""

    version: Literal[1, "1"] = 1
    include_defaults: bool = False
    exclude_defaults: Words = ()  # The ids of default sources to leave out.
    instructions: str = ""
    record_gaps: bool = False  # Keep the searches that the docs could not answer, for `docshelf gaps`.
    sources: tuple[Annotated[ConfiguredSpec, PlainValidator(_spec)], ...] = ()
    guides: tuple[Guide, ...] = ()
    _left_out: dict[str, str] = PrivateAttr(default_factory=dict)
    _warnings: tuple[str, ...] = PrivateAttr(())

    @property
    def left_out(self) -> Mapping[str, str]:
        """The ids of the file's sources that await trust, each with the reason and the advice."""
        return self._left_out

    @property
    def warnings(self) -> tuple[str, ...]:
        """What else in the file is not in force: a setting that awaits trust, or an edit that is not valid."""
        return self._warnings

    @model_validator(mode="after")
    def _distinct_ids(self) -> Self:
        ids = [source.id for source in self.sources]
        for position, name in enumerate(ids):
            if name in ids[:position]:
                raise ValueError(f'sources[{position}].id: "{name}" is used twice; give each source its own id')
        return self
