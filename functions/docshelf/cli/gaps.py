"""docshelf gaps."""

import click

from docshelf.building import open_runtime
from docshelf.cli import output
from docshelf.cli.options import json_option
from docshelf_core.config.loading import FILE_NAME, project_folder
from docshelf_core.gaps import KEPT_DAYS, GapLog


@click.command("gaps")
@json_option
def gaps_command(as_json: bool) -> None:
    """List the searches that the docs could not answer, by source."""
    runtime = open_runtime(builds_elsewhere=False)
    groups = GapLog(runtime.stores, project_folder(runtime.settings)).by_source()
    is_recording = runtime.config.record_gaps
    if as_json:
        output.print_json({"recording": is_recording, "sources": [group.as_json() for group in groups]})
        return
    for group in groups:
        output.say(f"{group.source}: {group.searches:,} unanswered", bold=True)
        for gap in group.gaps:
            output.say(f"{gap.searches:6,}  {gap.last_day}  {gap.query}")
    if not is_recording:
        output.say(f"Searches are not being recorded. To keep them, set record_gaps = true in {FILE_NAME}.")
    elif not groups:
        output.say(f"No search has gone unanswered in the last {KEPT_DAYS} days.")
