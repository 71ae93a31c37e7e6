"""The `sumloop` command, which is also `manage.py`."""

import os
import sys
from difflib import get_close_matches
from importlib.metadata import version
from typing import NoReturn

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.core.management.base import CommandError

from annotations.accounts.secrets import redact_secrets
from jobs.faults import describe_fault
from summarizers.errors import InputError

OWN_APPS = ("workbench", "learning", "annotations", "jobs")
_WITHOUT_DATABASE = {
    "check",
    "diffsettings",
    "findstatic",
    "makemigrations",
    "showmigrations",
    "spectacular",
    "sqlmigrate",
    "squashmigrations",
}
# Work is spread over processes, which would only fight if each had a thread on every core.
_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "NUMBA")

HELP = """\
usage: sumloop COMMAND [options]

A workbench where people judge summaries, and models learn from the judgments.
To see it at work, run: sumloop demo

{commands}

`sumloop COMMAND --help` says more. Django's own commands work too, such as
createsuperuser, changepassword and check; `sumloop help --commands` lists them all.
Data is kept in {home} (set SUMLOOP_HOME for another place)."""


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "workbench.settings"
    for library in _THREAD_LIMITS:
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    try:
        _run(sys.argv[1:] or ["help"])
        sys.stdout.flush()
    except KeyboardInterrupt:
        _stop("Interrupted.", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains again as it exits
        sys.exit(141)
    except Exception as error:
        message = describe_fault(error) or _plain_message(error)
        if message is None or "--traceback" in sys.argv:
            raise
        _stop(message, getattr(error, "returncode", 1))


def _run(arguments: list[str]) -> None:
    name, *rest = arguments
    if name in ("--version", "version"):
        print("sumloop", version("sumloop"))
        return
    django.setup()
    if name in ("help", "--help", "-h"):
        if not rest:
            print(_overview())
        elif rest[0].startswith("-"):
            execute_from_command_line(["sumloop", "help", *rest])
        else:
            _run([*rest, "--help"])
    elif name in get_commands():
        _run_command(name, rest)
    else:
        guesses = get_close_matches(name, get_commands(), n=1)
        hint = f"Did you mean {guesses[0]}?" if guesses else "See: sumloop --help"
        raise CommandError(f"There is no command {name!r}. {hint}", returncode=2)


def _run_command(name: str, arguments: list[str]) -> None:
    from workbench.home import prepare_home

    command = load_command_class(get_commands()[name], name)
    try:
        options = vars(command.create_parser("sumloop", name).parse_args(arguments))
    except CommandError as error:
        problem = str(error).removeprefix("Error: ")
        raise CommandError(f"{problem}. See: sumloop {name} --help", returncode=2) from error
    if name not in _WITHOUT_DATABASE:
        prepare_home(migrate=name != "migrate")
    command.execute(*options.pop("args", ()), **options)


def _overview() -> str:
    from django.conf import settings

    lines = [
        f"  {name:<11}{load_command_class(app, name).help.strip().splitlines()[0].split('. ')[0]}"
        for name, app in sorted(get_commands().items())
        if app in OWN_APPS
    ]
    commands = "\n".join(line.rstrip(".") for line in lines)
    return HELP.format(commands=commands, home=settings.SUMLOOP_HOME)


def _plain_message(error: Exception) -> str | None:
    if isinstance(error, InputError | CommandError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return None


def _stop(message: str, status: int) -> NoReturn:
    print(f"sumloop: {redact_secrets(message)}", file=sys.stderr)
    sys.exit(status)
