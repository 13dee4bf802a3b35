import hashlib
import http.server
import io
import os
import signal
import subprocess
import threading
import zipfile

import pytest

from twinbench import paths

PACKER = "/packer/1.99.0/packer_1.99.0_linux_amd64.zip"
PLUGIN = "/packer-plugin-qemu/1.2.3/packer-plugin-qemu_1.2.3_linux_amd64.zip"
PLUGIN_FILE = "packer-plugin-qemu_v1.2.3_x5.0_linux_amd64"


def packer_script(version):
    return f"""[[ $CHECKPOINT_DISABLE == 1 ]] || exit 1
    folder=${{PACKER_PLUGIN_PATH:-$HOME/plugins}}
    case $* in
        version) echo "Packer v{version}" ;;
        "plugins installed") ls "$folder" ;;
        "plugins install --path "*) mkdir -p "$folder"; mv "$4" "$folder" ;;
    esac"""


def zipped(name, text):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o100755 << 16
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("LICENSE.txt", "")
        archive.writestr(entry, f"#!/bin/bash\n{text}\n")
    return buffer.getvalue()


class Releases(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        body = server.files.get(self.path)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:50])
        if server.midway():
            self.wfile.write(body[50:])


@pytest.fixture
def releases(sandbox):
    with http.server.HTTPServer(("127.0.0.1", 0), Releases) as server:
        server.files = {
            PACKER: zipped("packer", packer_script("1.99.0")),
            PLUGIN: zipped(PLUGIN_FILE, ""),
        }
        server.asked = []
        server.midway = lambda: True  # whether to send the rest of a file
        (sandbox.scripts / "packer.sha256").write_text(
            "".join(
                f"{hashlib.sha256(body).hexdigest()}  {path.rpartition('/')[2]}\n"
                for path, body in server.files.items()
            )
        )
        sandbox.allow("curl", "unzip")
        sandbox.env["TWINBENCH_PACKER_RELEASES"] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def install(sandbox):
    return sandbox.call("packer.sh", "packer_is_ready || install_packer")


def installed(sandbox):
    return sorted(str(path.relative_to(sandbox.tools)) for path in sandbox.tools.rglob("*"))


def test_the_release_and_its_plugin_are_fetched_once(sandbox, releases):
    assert install(sandbox).returncode == 0
    assert installed(sandbox) == ["packer", "plugins", f"plugins/{PLUGIN_FILE}"]
    assert install(sandbox).returncode == 0
    assert releases.asked == [PACKER, PLUGIN]


@pytest.mark.parametrize(("path", "left"), [(PACKER, []), (PLUGIN, ["packer"])])
def test_a_tampered_archive_is_thrown_away(sandbox, releases, path, left):
    releases.files[path] = zipped("packer", packer_script("1.99.1"))
    result = install(sandbox)
    assert result.returncode == 1
    assert "does not match its pinned checksum" in result.stderr
    assert installed(sandbox) == left


def test_a_missing_release_names_the_ways_out(sandbox, releases):
    del releases.files[PACKER]
    result = install(sandbox)
    assert result.returncode == 1
    assert PACKER in result.stderr and "TWINBENCH_PACKER_RELEASES" in result.stderr
    assert installed(sandbox) == []


def test_a_dropped_connection_leaves_nothing_and_the_next_try_works(sandbox, releases):
    releases.midway = lambda: False
    assert "could not fetch" in install(sandbox).stderr
    assert installed(sandbox) == []
    releases.midway = lambda: True
    assert install(sandbox).returncode == 0


def test_a_signal_during_the_download_leaves_nothing(sandbox, releases):
    reached, signalled = threading.Event(), threading.Event()

    def stall():
        reached.set()
        signalled.wait(30)

    releases.midway = stall
    step = sandbox.step("packer.sh", "install_packer")
    with subprocess.Popen(step, env=sandbox.env, stdout=subprocess.PIPE, process_group=0) as setup:
        assert reached.wait(30)
        os.killpg(setup.pid, signal.SIGTERM)
        setup.communicate()
    signalled.set()
    assert installed(sandbox) == []


def test_a_packer_with_the_builder_built_in_needs_no_download(sandbox, releases):
    sandbox.fake("packer", packer_script("1.6.6"))
    assert install(sandbox).returncode == 0
    assert releases.asked == []


def test_a_new_packer_on_path_gets_only_the_plugin(sandbox, releases):
    sandbox.fake("packer", packer_script("1.10.0"))
    assert install(sandbox).returncode == 0
    assert installed(sandbox) == ["plugins", f"plugins/{PLUGIN_FILE}"]


def test_a_new_packer_with_its_own_plugin_is_left_alone(sandbox, releases):
    sandbox.fake("packer", packer_script("1.10.0"))
    (sandbox.root / "plugins" / PLUGIN_FILE).mkdir(parents=True)
    assert install(sandbox).returncode == 0
    assert not sandbox.tools.exists()


@pytest.mark.parametrize(
    "other", ['cat; touch "$1.pwd"; echo 0 0', packer_script("1.5.0")], ids=["cracklib", "too old"]
)
def test_a_packer_that_will_not_do_is_passed_over(sandbox, releases, other):
    sandbox.fake("packer", other)
    assert install(sandbox).returncode == 0
    assert sandbox.call("packer.sh", "find_packer").stdout == f"{sandbox.tools}/packer\n"
    assert not list(sandbox.root.glob("*.pwd"))


@pytest.mark.parametrize(
    "settings",
    [{}, {"XDG_CACHE_HOME": "/xdg"}, {"TWINBENCH_CACHE": "~/big"}, {"TWINBENCH_CACHE": "near"}],
)
def test_set_up_and_twinbench_agree_on_the_cache(sandbox, monkeypatch, settings):
    sandbox.env |= {"TWINBENCH_CACHE": "", "XDG_CACHE_HOME": "", **settings}
    for name in ("HOME", "TWINBENCH_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, sandbox.env[name])
    monkeypatch.chdir(sandbox.root)
    assert sandbox.call("common.sh", "cache_folder").stdout == f"{paths.cache()}\n"
