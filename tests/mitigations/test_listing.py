import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.errors import InputError
from twinbench.mitigations.listing import read_listing

FOLDER = "/sys/devices/system/cpu/vulnerabilities"
LINES = {
    "itlb_multihit": "KVM: Mitigation: Split huge pages",
    "meltdown": "Mitigation: PTI",
    "spec_store_bypass": "Vulnerable",
    "srbds": "Not affected",
}


def listing(form):
    return "".join(form.format(name=name, text=text) for name, text in LINES.items())


@pytest.mark.parametrize(
    "form",
    [
        FOLDER + "/{name}:{text}\n",
        FOLDER + "/{name}:{text}\r\n",
        FOLDER + "/{name}:1:{text}\n",
        FOLDER + "/{name} {text}\n",
        "{name}:{text}\n",
        "./{name}:{text}\n",
        "    {name}\t{text}\n",
        "> {name}: {text}\n",
        "\x1b[35m\x1b[K{name}\x1b[m\x1b[K:{text}\n",
        "==> " + FOLDER + "/{name} <==\n{text}\n\n",
        "==> {name} <==\n{text}\n\n",
        "::::::::::::::\n{name}\n::::::::::::::\n{text}\n",
    ],
)
def test_every_way_of_printing_the_files_reads_the_same(form):
    assert read_listing("\ufeff" + listing(form)) == LINES


def test_prompts_and_fences_are_passed_over():
    text = "```\nme@host:~$ grep . *\n" + listing("{name}:{text}\n") + "me@host:~$\n```\n"
    assert read_listing(text) == LINES


@pytest.mark.parametrize("prefix", ["Vulnerability ", "  "])
def test_lscpu_titles_become_file_names(prefix):
    text = (
        "Architecture:  x86_64\nVulnerabilities:\n"
        f"{prefix}Itlb multihit:     KVM: Mitigation: Split huge pages\n"
        f"{prefix}Meltdown:          Mitigation; PTI\n"
        f"{prefix}Spec store bypass: Vulnerable\n"
        f"{prefix}Srbds:             Not affected\n"
        "Flags:         fpu vme\n"
    )
    assert read_listing(text) == LINES


@pytest.mark.parametrize("width", range(12, 40))
def test_wrapped_lscpu_is_joined_wherever_it_was_cut(width):
    texts = {
        "Mds": "Mitigation; Clear CPU buffers; SMT Host state unknown",
        "Spectre v2": "Mitigation; Retpolines; IBPB conditional; PBRSB-eIBRS Not affected",
    }
    rows = ["Vulnerabilities:"]
    for title, text in texts.items():
        for start in range(0, len(text), width):
            label = "" if start else f"  {title}:"
            rows.append(f"{label:<16}{text[start : start + width]}".rstrip())
    assert read_listing("\n".join(rows)) == {
        "mds": texts["Mds"].replace(";", ":", 1),
        "spectre_v2": texts["Spectre v2"].replace(";", ":", 1),
    }


def test_lscpu_json_is_read():
    fields = [
        {"field": "CPU(s):", "data": "2"},
        {"field": "Vulnerability Mds:", "data": "Vulnerable"},
    ]
    assert read_listing(json.dumps({"lscpu": fields}, indent=3)) == {"mds": "Vulnerable"}


def test_a_new_file_with_new_wording_is_kept():
    assert read_listing(f"{FOLDER}/novel:Partly handled") == {"novel": "Partly handled"}


@pytest.mark.parametrize(
    "text", ["", "hello: world", "KVM: Mitigation: VMX disabled\nVulnerable\n"]
)
def test_text_without_names_is_refused_with_the_command_to_run(text):
    with pytest.raises(InputError) as caught:
        read_listing(text)
    assert "grep ." in caught.value.hint


def test_a_kernel_without_the_folder_is_no_data():
    with pytest.raises(InputError, match="no vulnerabilities folder"):
        read_listing(f"cat: '{FOLDER}/meltdown': No such file or directory")


def test_two_boots_in_one_listing_are_refused():
    with pytest.raises(InputError, match="meltdown twice"):
        read_listing("meltdown:Mitigation: PTI\nmeltdown:Vulnerable\n")


@given(st.text())
def test_any_text_gives_entries_or_an_input_error(text):
    with contextlib.suppress(InputError):
        assert read_listing(text)
