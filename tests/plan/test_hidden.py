import json
import time

import pytest

from twinbench.errors import PlanError
from twinbench.plan.hidden import Hidden
from twinbench.plan.reader import read_plan
from twinbench.text import last_lines
from twinbench.workloads.parsers.parsed import excerpt

TOKEN = "k9Xw-77qz-Lm42-vv0p"


def hidden_in(text, **env):
    table = ", ".join(f"{name} = {json.dumps(value)}" for name, value in env.items())
    arms = f"arms.a.env = {{{table}}}\narms.b.env = {{{table}}}"
    return Hidden(read_plan(f'workloads = ["redis-server", "varnish"]\n{arms}', "p")).in_said(text)


@pytest.mark.parametrize(
    "value", [1, 10, 4096, 1000000, "on", "true", "1.5", "512M", "error", "warning", "varnish", ""]
)
def test_an_ordinary_value_leaves_other_words_and_numbers_alone(value):
    text = f"warning: varnish had 1 error on 10 of 4096 tries, true to 1.5 or 512M, ops={value}"
    assert hidden_in(text, LEVEL=value) == text


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("+ N=1 run", "+ N=<hidden 1> run"),
        ('declare -x N="1"', 'declare -x N="<hidden 1>"'),
        ('{"N": "1"}', '{"N": "<hidden 1>"}'),
        ("N=10 N=1.5 MIN=1", "N=10 N=1.5 MIN=1"),
    ],
)
def test_an_ordinary_value_is_hidden_after_its_name(said, shown):
    assert hidden_in(said, N=1) == shown


@pytest.mark.parametrize(
    ("env", "said", "shown"),
    [
        ({"X": "hunter2"}, "mysql -phunter2", "mysql -p#"),
        ({"X": "walrus"}, "walrus, walruses", "#, walruses"),
        ({"DB_PASS": "tiger"}, "scott/tiger", "scott/#"),
        ({"DB_PASS": "varnish"}, "not varnish", "not #"),
        ({"PIN": 4821}, "4821 in 14821 or 0.4821 s", "# in 14821 or 0.4821 s"),
        ({"X": 73019284}, "id 73019284, 173019284 ns", "id #, 173019284 ns"),
        ({"X": "it's $5 & up"}, "'it'\\''s $5 & up' it%27s+%245+%26+up", "'#' #"),
        ({"X": "größe<1>"}, '"gr\\u00f6\\u00dfe<1>" größe&lt;1&gt;', '"#" #'),
        ({"X": TOKEN}, f"{TOKEN[:9]}\r\n  {TOKEN[9:]}!", "#!"),
        ({"X": TOKEN}, f"{TOKEN[:9]}\x1b[1m{TOKEN[9:]}", "#"),
        ({"X": "pg://me:p%40ss@db/x"}, "me: p@ss is wrong", "me: # is wrong"),
        ({"X": "host=db password=tiger"}, "db refused tiger", "db refused #"),
        ({"X": f"Bearer {TOKEN}"}, f"bad token {TOKEN}", "bad token #"),
    ],
)
def test_a_telling_value_is_hidden_however_it_comes_back(env, said, shown):
    assert hidden_in(said, **env) == shown.replace("#", "<hidden 1>")


@pytest.mark.parametrize("kept", range(4, len(TOKEN)))
def test_what_is_left_of_a_value_that_was_cut_is_hidden(kept):
    before, after = "." * (200 - kept), "." * (400 - kept)
    assert hidden_in(f"it ends with '{excerpt(before + TOKEN)}'", X=TOKEN).endswith(".<hidden 1>'")
    assert hidden_in(last_lines(f"{before}{TOKEN}\nnext"), X=TOKEN).endswith(
        ".<hidden 1>\n    next"
    )
    assert hidden_in(f"status 1: {TOKEN[-kept:]}{after}", X=TOKEN) == f"status 1: <hidden 1>{after}"


def test_a_word_that_only_begins_a_value_stays():
    text = f"{'.' * 200} connection refused"
    assert hidden_in(text, X="connection-k9Xw") == text


def test_a_long_repetitive_value_is_found_quickly():
    started = time.process_time()
    assert set(hidden_in("x" * 16000, PADDING="x" * 4096).split("<hidden 1>")) == {""}
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    "mistake",
    [
        "[arms.a]\nenv = { PASSWORD = hunter2 }",
        '[arms.a]\nenv = { PASSWORD = "hunter2", PASSWORD = "hunter2" }',
        '[arms.a.env]\nUSER = "me"\nPASSWORD = "hunter2',
        "[arms.a.env]\nPASSWORD: hunter2",
        '[arms.a]\nenv = "PASSWORD=hunter2"',
        '[arms.a]\nenv = ["PASSWORD=hunter2"]',
        '[arms.a]\nenv.PASSWORD = ["hunter2"]',
        '[[arms]]\nenv.PASSWORD = "hunter2"',
        'factors.f = {a.env.P = "hunter2", b = {}}\nfactors.g = {c.env.P = "hunter22", d = {}}',
    ],
)
def test_a_mistake_in_a_plan_is_located_without_quoting_a_value(mistake):
    with pytest.raises(PlanError) as raised:
        read_plan(f'workloads = ["syscall"]\n{mistake}', "p.toml")
    assert raised.value.key and raised.value.hint
    assert "hunter" not in f"{raised.value.message} {raised.value.hint}"


def test_a_password_that_is_joined_to_its_option_is_hidden():
    arms = "".join(f'arms.{name}.env.MYSQL_PWD = "hunter"\n' for name in "ab")
    hidden = Hidden(read_plan(f'workloads = ["syscall"]\n{arms}', "my.toml"))
    assert hidden.in_said("mysql -uroot -phunter") == "mysql -uroot -p<hidden 1>"
