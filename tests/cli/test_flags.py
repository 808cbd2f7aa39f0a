import pytest
from typer.testing import CliRunner

from generator.cli.app import COMMANDS, app


def test_help_has_a_few_main_options_and_then_groups(hundredfold):
    main, _, rest = hundredfold("generate", "--help").stdout.partition("Main options:")[2].partition("\n\n")
    flags = [line.split()[0] for line in main.splitlines() if line.startswith("  -")]
    assert flags[:2] == ["--rows", "--scale"] and "--out" in flags and len(flags) < 10
    assert "--sheet" in rest.partition("Reading the source:")[2]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_explains_every_command_and_argument(name):
    assert f"{name} {COMMANDS[name]}" in " ".join(CliRunner().invoke(app, ["--help"]).stdout.split())
    arguments = CliRunner().invoke(app, [name, "--help"]).stdout.partition("Arguments:\n")[2].split("\n\n")[0]
    assert all(len(line.split()) > 3 for line in arguments.split("\n"))


def test_a_job_file_is_no_source(hundredfold, tmp_path):
    (job := tmp_path / "job.yaml").write_text("source: a.csv\nrows: 5\n")
    assert "hundredfold run" in hundredfold("generate", job, "--rows", 5, "--out", "-", fails=True).stderr
