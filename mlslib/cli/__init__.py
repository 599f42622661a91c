"""The command line. Heavy imports wait until a command runs, so that help is instant."""

import logging
import sys
from typing import Any

import click

from mlslib import __version__
from mlslib.cli import book, models, reading, reporting
from mlslib.commands.streams import sturdy_streams


class _Commands(click.Group):
    """Shows bad input as one message, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with sturdy_streams():
                return super().invoke(ctx)
        except (ValueError, OSError) as error:
            from mlslib._common import InputError
            from mlslib.commands.terminal import plain

            if isinstance(error, BrokenPipeError) or not isinstance(error, InputError | OSError):
                raise  # click ends quietly when a pipe closes
            raise click.ClickException(plain(error)) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use."""
        return list(self.commands)


class _Notes(logging.Handler):
    """Shows what the library logs, such as that it is compiling."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up now, so that a spinner makes room


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Diagnosis from incomplete multimodal data, and a book that tests two papers on it."""
    logger, handler = logging.getLogger("mlslib"), _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    click.get_current_context().call_on_close(lambda: logger.removeHandler(handler))


for command in (*reading.COMMANDS, *reporting.COMMANDS, *models.COMMANDS, book.reproduce):
    main.add_command(command)
