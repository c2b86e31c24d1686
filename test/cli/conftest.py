import json
import subprocess
import sys

import pytest

from traffic_sign_perception.cli.main import main

WORDS = [sys.executable, "-m", "traffic_sign_perception.cli"]


class Result(subprocess.CompletedProcess):
    @property
    def records(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def lines(self):
        """The JSON lines of a run that succeeded in silence."""
        assert (self.returncode, self.stderr) == (0, "")
        return self.records

    @property
    def complaint(self):
        """The one line of a run that failed."""
        assert self.returncode in (1, 2) and not self.stdout
        (line,) = self.stderr.splitlines()
        assert line.startswith("traffic-signs: ")
        return line


class Command:
    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([*WORDS, *map(str, arguments)], text=True, **options)

    def __call__(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            output = process.communicate()
        return Result(process.args, process.returncode, *output)


@pytest.fixture(scope="session")
def command():
    """Runs `traffic-signs` as a process, so that what native libraries print is seen too."""
    return Command()


@pytest.fixture
def complaint(capfd):
    """The one line of a command that fails, run without the start of a process."""

    def run(*arguments):
        status = main([*map(str, arguments)])
        return Result(arguments, status, *capfd.readouterr()).complaint

    return run
