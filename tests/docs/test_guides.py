"""What the README and the guides tell a reader to type is accepted. Nothing here starts a run."""

import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from tests.support.footprints import write_footprint
from twinbench import recorder
from twinbench.cli.main import twinbench

ROOT = Path(__file__).parents[2]
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
PAGES = [ROOT / "README.md", ROOT / "docs/README.md", *GUIDES]
FENCED = re.compile(r"(?s)```(\w*)\n(.*?)```")
KERNEL_TARGETS = ["bzImage", "modules"]


def find_code(page):
    """The lines of its shell blocks, and the code in its sentences and tables."""
    text = page.read_text(encoding="utf-8")
    blocks = "".join(block for kind, block in FENCED.findall(text) if kind == "sh")
    inline = re.findall(r"`([^`]+)`", FENCED.sub("", text))
    return [*blocks.replace("\\\n", "").splitlines(), *inline]


def find_commands(page, program):
    """The arguments of each call, also of one that follows sudo or stands in a list of commands."""
    for code in find_code(page):
        for part in re.split(r" (?:\|\|?|&&|>) ", code):
            if call := re.fullmatch(rf"(?:sudo )?(?:\S+/)?{program}( .*)?", part.strip(), re.S):
                yield shlex.split(call[1] or "", comments=True)


def find_files(page):
    """A TOML block names its file in its first line."""
    blocks = (block for kind, block in FENCED.findall(page.read_text("utf-8")) if kind == "toml")
    return {block.splitlines()[0].removeprefix("# "): block for block in blocks}


def parse(words, command=twinbench, parent=None):
    """As the program does before it runs the command. Returns that command."""
    context = command.make_context(command.name, list(words), parent)
    if is_group(command) and words:
        _, inner, rest = command.resolve_command(context, list(words))
        return parse(rest, inner, context)
    if command.name == "record":
        recorder.read_arguments(words, "twinbench record")
    return command


def is_group(command):
    return isinstance(command, click.Group)


def list_options(command):
    inner = command.commands.values() if is_group(command) else ()
    return {flag for each in command.params for flag in each.opts}.union(*map(list_options, inner))


def each_command(program):
    return [
        pytest.param(page, words, id=f"{page.stem}: {shlex.join(words)}")
        for page in PAGES
        for words in find_commands(page, program)
    ]


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """An empty home, and a folder with what the guides suppose that the reader has."""
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "builds").mkdir()
    for name in ("candidate.deb", "builds/kernel.deb", "job.sh"):
        (tmp_path / name).touch()
    write_footprint(tmp_path / "web.json")


def save_files(page):
    for name, text in find_files(page).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def print_plan(*words):
    ended = CliRunner().invoke(twinbench, [*words, "--print-plan"], catch_exceptions=False)
    assert ended.exit_code == 0, ended.output


@pytest.mark.parametrize(("page", "words"), each_command("twinbench"))
def test_every_command_is_accepted_and_so_is_its_plan(page, words, reader):
    save_files(page)
    command = parse(words)
    if not is_group(command) and "--print-plan" in list_options(command):
        print_plan(*words)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_every_plan_and_workload_that_a_guide_shows_is_accepted(page, reader):
    save_files(page)
    assert list(find_commands(page, "twinbench"))
    for file in map(Path, find_files(page)):
        assert file.suffix == ".toml", "Begin the block with a comment that names its file."
        if file.name == "workload.toml":
            print_plan("run", "pti", "-w", f"./{file.parent}")
        else:
            print_plan("run", str(file))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_options_that_are_named_alone_exist(page):
    named = {code.split()[0] for code in find_code(page) if code.startswith("-")}
    assert named <= list_options(twinbench)


@pytest.mark.parametrize(("page", "words"), each_command("make"))
def test_every_make_target_exists(page, words):
    targets = re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text())
    assert words == KERNEL_TARGETS or words[0] in targets


@pytest.mark.parametrize(
    "line", ["compair a b", "run pti --budget soon", "build machine --formt ova", "record --pdi 1"]
)
def test_a_wrong_command_in_a_guide_would_be_caught(line, tmp_path):
    page = tmp_path / "guide.md"
    page.write_text(f"```sh\n[ -s x ] || twinbench {line} > out  # why\n```\n")
    [words] = find_commands(page, "twinbench")
    with pytest.raises((click.UsageError, SystemExit)):
        parse(words)
