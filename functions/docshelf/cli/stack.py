"""docshelf stack."""

import shlex
import shutil
from pathlib import Path

import click

import docshelf
import docshelf_core
from docshelf.cli import output
from docshelf_core.config.loading import FILE_NAME, config_file, follow_config, project_folder
from docshelf_core.errors import ConfigError
from docshelf_core.settings import Settings

FOLDER = ".docshelf-stack"
# With the two packages, these are all that `sam build` reads. The wheel has them under docshelf_stack/.
STACK_FILES = (
    "template.yaml",
    "samconfig.toml",
    "requirements.lock",
    "functions/Makefile",
    "shared/Makefile",
    "shared/build_layer.py",
    "shared/build_requirements.txt",
    "shared/deploy_config.py",
)


@click.command("stack")
def stack_command() -> None:
    """Write what SAM needs to deploy this project's sources on AWS."""
    settings = Settings.load()
    project, file = project_folder(settings), config_file(settings)
    if file is None:
        raise ConfigError(f"There is no {FILE_NAME} to deploy in {project}. `docshelf init` writes one.")
    left_out = follow_config(settings)().left_out
    if left_out:  # `sam build` will take the file at its word.
        raise ConfigError(" ".join(f"{name}: {reason}" for name, reason in left_out.items()))
    try:
        _write_stack(project, file.resolve())
    except OSError as error:
        raise ConfigError(f"Cannot write {project / FOLDER}: {error}") from None
    output.say(f"Wrote {FOLDER}/ for docshelf {docshelf.__version__}. Git ignores it. To deploy:\n")
    if project != Path.cwd():
        output.say(f"  cd {shlex.quote(str(project))}")
    output.say(f"  sam build --template {FOLDER}/template.yaml")
    output.say("  sam deploy --guided")


def _write_stack(project: Path, config: Path) -> None:
    """The folder has the layout of docshelf's own repository, so that one template builds in both."""
    stack, origin = project / FOLDER, _stack_files_folder()
    if stack.exists():
        shutil.rmtree(stack)
    for package, parent in ((docshelf, "functions"), (docshelf_core, "shared")):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(package.__path__[0], stack / parent / package.__name__, ignore=ignored)
    for name in STACK_FILES:
        shutil.copyfile(origin / name, stack / name)
    (stack / ".gitignore").write_text("*\n")
    # `sam build` reads the configuration anew each time, so the stack holds only its path.
    (stack / "config-path").write_bytes(bytes(config))


def _stack_files_folder() -> Path:
    beside_package = Path(docshelf.__path__[0]).parent
    if (beside_package / "docshelf_stack").is_dir():
        return beside_package / "docshelf_stack"
    return beside_package.parent  # docshelf runs from a checkout.
