import pytest

from twinbench import paths
from twinbench.build.definition import find_definition, list_definitions, smallest_definition
from twinbench.errors import InputError
from twinbench.plan.units import parse_size


@pytest.mark.parametrize("name", list_definitions())
def test_a_shipped_definition_can_be_built(name):
    definition = find_definition(name)
    assert definition.layers[-1] == definition.name == name
    assert parse_size(definition.free_space) > 0
    assert all((paths.DATA / "bake" / each / "bake.sh").is_file() for each in definition.bake)


def test_lists_are_merged_once_each_and_other_values_are_replaced(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('extends = ["xen", "servers"]\npackages = ["sl", "kmod"]\nfree_space = "9G"')
    mine = find_definition(str(path))
    inherited = {*find_definition("xen").packages, *find_definition("servers").packages}
    assert sorted(mine.packages) == sorted({*inherited, "sl"})
    assert (mine.layers, mine.free_space) == (("base", "xen", "servers", "mine"), "9G")


@pytest.mark.parametrize(
    ("layers", "name"), [(set(), "base"), ({"base"}, "base"), ({"base", "xen"}, "xen")]
)
def test_the_smallest_image_that_suffices_is_chosen(layers, name):
    assert smallest_definition(layers).name == name


def test_a_layer_that_no_image_has_is_refused():
    with pytest.raises(InputError, match="No image holds all of: base, moon"):
        smallest_definition({"base", "moon"})


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError) as caught:
        find_definition("bsae")
    assert "'base'" in caught.value.hint


@pytest.mark.parametrize(
    "content",
    [
        None,
        b"",
        b"packages = [",
        b"\xff\xfe",
        b'extends = "base"\npakages = []',
        b'extends = "base"\npackages = "sl"',
        b'extends = "mine.toml"',
        b"extends = 5",
        b"extends = [5]",
    ],
)
def test_a_bad_definition_is_named_with_a_next_step(tmp_path, monkeypatch, content):
    monkeypatch.chdir(tmp_path)
    if content is not None:
        (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(InputError, match=r"mine\.toml") as caught:
        find_definition("mine.toml")
    assert caught.value.hint
