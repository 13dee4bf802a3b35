import textwrap

import pytest


def test_the_list_holds_shipped_workloads_and_a_new_one_that_a_plan_can_name(twinbench, tmp_path):
    ended = twinbench("workloads", "new", "my-site")
    assert ended.status == 0 and "-w my-site" in ended.out
    listed = {each["name"]: each for each in twinbench("workloads", "--json").json["workloads"]}
    assert list(listed["my-site"]["params"]) == ["page_size"] and "syscall" in listed
    assert "my-site" not in twinbench("workloads", "--markdown").out
    (tmp_path / "my.toml").write_text('arms = {a = {}, b = {}}\nworkloads = ["my-site"]')
    assert twinbench("check", "my.toml", "--json").json["image"] == "base"


def test_the_plan_that_is_printed_for_another_folder_works(twinbench, tmp_path):
    ended = twinbench("workloads", "new", "bind", "--folder", 'my "own"/é')
    (tmp_path / "try.toml").write_text(textwrap.dedent(ended.out.rpartition("\n\n")[2]))
    [point] = twinbench("check", "try.toml", "--json").json["points"]
    assert point["workload"] == "bind" and not (tmp_path / "home").exists()


def test_the_commented_packages_line_asks_for_a_variant_of_the_image(twinbench, tmp_path):
    assert twinbench("workloads", "new", "w", "--folder", ".", "--json").json["name"] == "w"
    file = tmp_path / "w/workload.toml"
    file.write_text(file.read_text().replace("# packages =", "packages ="))
    (tmp_path / "my.toml").write_text('arms = {a = {}, b = {}}\nworkloads = [{path = "w"}]')
    assert twinbench("check", "my.toml", "--json").json["image"] == "base+"


def test_new_never_overwrites(twinbench, tmp_path):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/workload.toml").write_text("mine")
    (tmp_path / "file").write_text("mine")
    (tmp_path / "link").symlink_to("nowhere")
    before = sorted(tmp_path.rglob("*"))
    for name, folder in (("taken", "."), ("file", "."), ("link", "."), ("w", "file")):
        assert twinbench("workloads", "new", name, "--folder", folder).status == 2
    assert sorted(tmp_path.rglob("*")) == before
    assert {path.read_text() for path in before if path.is_file()} == {"mine"}


@pytest.mark.parametrize("name", ["", "..", "../up", "a/b", ".hidden", "a b", "x" * 65, "syscall"])
def test_new_refuses_a_bad_name_or_a_shipped_one_and_writes_nothing(twinbench, tmp_path, name):
    ended = twinbench("workloads", "new", name)
    assert (ended.status, list(tmp_path.iterdir())) == (2, [])
    assert f"'{name[:10]}" in ended.err


def test_show_gives_parameters_metrics_checks_and_every_scale(twinbench):
    twinbench("workloads", "new", "w", "--folder", "here")
    text = twinbench("workloads", "show", "here/w").out
    for words in ("BusyBox httpd", "page_size", "requests/s", "missing_bytes is 0", "standard"):
        assert words in text
    shown = twinbench("workloads", "show", "syscall-rate", "--json").json
    assert shown == twinbench("workloads", "--json", "show", "syscall-rate").json
    assert (shown["params"]["rate"]["kind"], shown["metrics"][0]["name"]) == ("int", "time")
    assert list(shown["scales"]) == ["smoke", "standard", "full"]


def test_show_answers_an_unknown_name_with_the_nearest(twinbench):
    ended = twinbench("workloads", "show", "varnsh")
    assert ended.status == 2 and "nearest valid choice is 'varnish'" in ended.err
