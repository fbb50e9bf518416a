"""Where and how this process runs, from environment variables. What it serves is in `config`."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from docshelf_core.validation import from_environment

RETENTION_SECONDS = 30 * 86400
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_Switch = Annotated[bool, BeforeValidator(lambda value: str(value).lower() in {"true", "1", "yes", "on"})]
_UserPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


def _folders(value: object) -> object:
    if not isinstance(value, str):
        return value
    return [Path(folder).expanduser().resolve() for folder in value.split(os.pathsep) if folder.strip()]


class Settings(BaseModel):
    """The environment variables that every way in reads. Each field's alias is its variable."""

    model_config = ConfigDict(frozen=True, validate_by_name=True)

    config_file: _UserPath | None = Field(None, alias="DOCSHELF_CONFIG")
    project: _UserPath | None = Field(None, alias="DOCSHELF_PROJECT")  # `--project` sets it.
    trusted_folders: Annotated[tuple[Path, ...], BeforeValidator(_folders)] = Field((), alias="DOCSHELF_TRUSTED")
    pypi_registry: str | None = Field(None, alias="DOCSHELF_PYPI_REGISTRY")
    npm_registry: str | None = Field(None, alias="DOCSHELF_NPM_REGISTRY")
    chosen_cache_dir: _UserPath | None = Field(None, alias="DOCSHELF_CACHE_DIR")
    table: str | None = Field(None, alias="DOCSHELF_TABLE")
    bucket: str | None = Field(None, alias="DOCSHELF_BUCKET")
    queue: str | None = Field(None, alias="DOCSHELF_QUEUE")
    fresh_seconds: int = Field(3600, ge=0, alias="DOCSHELF_FRESH_SECONDS")
    model: str = Field(DEFAULT_MODEL, alias="DOCSHELF_MODEL")
    public: bool = Field(False, alias="DOCSHELF_PUBLIC")
    verbose: _Switch = Field(False, alias="VERBOSE")
    lambda_function: str | None = Field(None, alias="AWS_LAMBDA_FUNCTION_NAME")
    sam_local: _Switch = Field(False, alias="AWS_SAM_LOCAL")

    @classmethod
    def load(cls, environ: Mapping[str, str] = os.environ) -> Self:
        return from_environment(cls, environ)

    @model_validator(mode="after")
    def _table_and_bucket_together(self) -> Self:
        if bool(self.table) != bool(self.bucket):
            raise ValueError("DOCSHELF_TABLE and DOCSHELF_BUCKET select the AWS back end together; set both or neither")
        return self

    @property
    def uses_aws(self) -> bool:
        # `sam local invoke` creates no resources: it only fills the variables with logical ids.
        return bool(self.table) and not self.sam_local

    @property
    def cache_dir(self) -> Path:
        if self.chosen_cache_dir:
            return self.chosen_cache_dir
        if self.lambda_function:
            return Path(tempfile.gettempdir(), "docshelf")
        from platformdirs import user_cache_path

        return user_cache_path("docshelf", appauthor=False)
