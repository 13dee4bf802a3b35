"""Pinning and fetching images, with the real skopeo and a registry on the loopback."""

import pytest

from tests.support.containers import OciImage, hard_link, member, registry
from twinbench.build.containers import DISK, container_folder, pin_container, store_container
from twinbench.build.inventory import list_built
from twinbench.errors import BuildError, InputError
from twinbench.process import run_program


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "cache"))


def image(text, **more):
    return OciImage([member("file", text, uid=70000, gid=5, mode=0o4000)], **more)


def fetch(reference):
    container, warning = pin_container(reference)
    store_container(container, lambda _: None)
    return container, warning


def look(container, request):
    return run_program(["debugfs", "-R", request, container_folder(container) / DISK])


def test_an_archive_becomes_a_disk_with_its_owners_and_modes(tmp_path):
    container, _ = fetch((made := image(b"one")).save(tmp_path / "odd: name.tar"))
    assert container.digest == made.digest
    assert look(container, "cat root/file").endswith("one")
    assert "Mode: 04000" in (state := " ".join(look(container, "stat root/file").split()))
    assert "User: 70000 Group: 5" in state
    assert list_built() == [container_folder(container)]
    assert container_folder(container).parent.stat().st_mode & 0o077 == 0


def test_what_docker_saves_is_read_too(tmp_path):
    with registry({"1": image(b"one")}) as address:
        saved = f"docker-archive:{tmp_path}/saved.tar"
        run_program(["skopeo", "copy", "--src-tls-verify=false", f"docker://{address}/a:1", saved])
    assert look(fetch(saved)[0], "cat root/file").endswith("one")
    run_program(["gzip", "--keep", tmp_path / "saved.tar"])
    assert fetch(f"{saved}.gz")[0].digest == fetch(saved)[0].digest
    with pytest.raises(InputError, match="Cannot read the image") as raised:
        fetch(saved.replace("docker-", "oci-"))
    assert "docker-archive:" in raised.value.hint


def test_a_run_gets_the_image_that_its_tag_meant_when_it_was_submitted():
    tags = {"latest": image(b"one")}
    with registry(tags) as address:
        pinned, _ = pin_container(f"{address}/app")
        tags["latest"] = image(b"two")
        store_container(pinned, lambda _: None)
        later, _ = fetch(f"{address}/app")
    assert [look(each, "cat root/file")[-3:] for each in (pinned, later)] == ["one", "two"]


def test_without_its_registry_a_cached_tag_is_warned_of_and_a_digest_is_not():
    with registry({"1": (made := image(b"one"))}) as address:
        fetch(f"{address}/app:1")
        with pytest.raises(InputError, match="app:2"):
            fetch(f"{address}/app:2")
    container, warning = fetch(f"{address}/app:1")
    assert (container.digest, "does not answer" in warning) == (made.digest, True)
    assert fetch(f"{address}/app:1@{made.digest}")[1] is None
    with pytest.raises(InputError, match="connection refused"):
        fetch(f"{address}/other:1")


def test_an_archive_that_is_saved_anew_is_another_image(tmp_path):
    first, _ = fetch(reference := image(b"one").save(tmp_path / "a.tar"))
    image(b"two").save(tmp_path / "a.tar")
    second, _ = pin_container(reference)
    assert second.digest != first.digest
    image(b"three").save(tmp_path / "a.tar")
    with pytest.raises(BuildError, match="changed while the run was waiting"):
        store_container(second, lambda _: None)


def test_an_image_for_another_processor_is_refused(tmp_path):
    with pytest.raises(InputError, match="is for linux/arm64"):
        fetch(image(b"", architecture="arm64").save(tmp_path / "a.tar"))


def test_capabilities_are_kept_and_hard_links_take_no_space(tmp_path):
    granted = b"\1\0\0\2\0\4\x80" + bytes(13)
    header = {"SCHILY.xattr.security.capability": granted.decode(errors="surrogateescape")}
    links = [hard_link(f"link{number}", "a b") for number in range(100)]
    made = OciImage([member("a b", b"x" * 2**20, pax_headers=header), *links])
    container, _ = fetch(made.save(tmp_path / "a.tar"))
    assert granted.hex(" ") in look(container, "ea_get -x root/link7 security.capability")
    assert (container_folder(container) / DISK).stat().st_size < 10 << 20


def test_a_look_at_a_tag_that_has_moved_does_not_forget_the_cached_image():
    with registry(tags := {"1": (old := image(b"one"))}) as address:
        fetch(f"{address}/app:1")
        tags["1"] = image(b"two")
        pin_container(f"{address}/app:1")
    assert pin_container(f"{address}/app:1")[0].digest == old.digest
