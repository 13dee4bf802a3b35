import contextlib
import html
import json
import re
import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.errors import InputError
from twinbench.mitigations.listing import read_listing
from twinbench.mitigations.states import describe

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


def states(text):
    return {name: each.state for name, each in describe(read_listing(text)).items()}


def columns_of(text):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


@pytest.mark.parametrize("width", [9, 23, 200])
@pytest.mark.parametrize(
    "label",
    [
        "Schwachstelle {}:",
        "Vulnérabilité {}\xa0:",
        "  {}\xa0:",
        "Vulnerabilidad {}:",
        "Вразливість {}:",
        "Рањивост „{}“:",
        "脆弱性 {}:",
        "{} 취약성:",
        "الثغرة {}:",
        "漏洞 {}\N{FULLWIDTH COLON}",
    ],
)
def test_lscpu_is_read_in_any_language_and_at_any_width(label, width):
    expected = LINES | {"novel_flaw": "Mitigation: Flushes"}
    rows = ["Flags:".ljust(40) + "f" * width]
    for name, text in expected.items():
        head = label.format(name.replace("_", " ").capitalize())
        text = re.sub("^Mitigation:", "Mitigation;", text)
        for start in range(0, len(text), width):
            rows.append(f"{head}{' ' * (40 - columns_of(head))}{text[start : start + width]}")
            head = ""
    assert read_listing("\n".join(rows)) == expected


def test_lscpu_json_is_read_in_any_order_of_keys_and_beside_other_output():
    children = [{"data": "Vulnerable", "field": "Mds\xa0:"}]
    tree = {"lscpu": [{"field": "Vulnérabilités\xa0:", "data": None, "children": children}]}
    text = f"$ lscpu -J\n{json.dumps(tree, indent=3)}\n{FOLDER}/srbds:Not affected"
    assert read_listing(text) == {"mds": "Vulnerable", "srbds": "Not affected"}


@pytest.mark.parametrize(
    "command",
    [
        f"$ cat {FOLDER}/{{name}}",
        f"[root@db-1 ~]# sudo cat '{FOLDER}/{{name}}'",
        f"me@db-1:{FOLDER}$ cat {{name}}",
        f"% ssh db-1 head -n 1 {FOLDER}/{{name}} 2>&1",
        f"$ grep . {FOLDER}/{{name}}",
        f"$ cd {FOLDER} && /bin/cat ./{{name}}",
    ],
)
def test_a_command_names_the_file_that_it_prints(command):
    assert read_listing(listing(command + "\n{text}\n")) == LINES


@pytest.mark.parametrize(
    "files", ["mds tsa meltdown", FOLDER + "/{mds,tsa,meltdown}", "mds; cat tsa; cat meltdown"]
)
def test_one_cat_of_several_files_keeps_them_apart_though_one_is_missing(files):
    text = f"$ cat {files}\nVulnerable\ncat: tsa: No such file or directory\nMitigation: PTI\n"
    assert states(text) == {"mds": "off", "meltdown": "on"}


@pytest.mark.parametrize("above", [f"$ cat {FOLDER}/*", "$ cat mds l1tf tsa", "mds\nmeltdown"])
def test_lines_that_cannot_be_paired_with_names_are_not_guessed_at(above):
    with pytest.raises(InputError, match="which vulnerability each line"):
        read_listing(f"{above}\nVulnerable\nMitigation: PTI\n")


UNPATCHED = {
    "itlb_multihit": "Processor vulnerable",
    "mds": "Vulnerable: Clear CPU buffers attempted; SMT Host state unknown",
    "spec_rstack_overflow": "Vulnerable: Safe RET",
    "spec_store_bypass": "Mitigation: Speculative Store Bypass disabled via prctl",
    "spectre_v2": "Mitigation: Enhanced / Automatic IBRS + Retpolines; BHI: Not affected",
    "srbds": "Not affected",
}
NOTE = (
    "itlb_multihit: vulnerable + mds: Vulnerable: Clear buffers attempted; SMT Host state unknown"
    " + spec_rstack_overflow: Vulnerable: Safe RET"
    " + spec_store_bypass: Mitigation of SSB disabled via prctl"
    " + spectre_v2: Mitigation of Enhanced / Automatic IBRS plus Retpolines; BHI: Not affected"
    " + srbds: Not affected"
)
STORED = json.dumps({"python": "3.13", "security": NOTE}).replace("/", "\\/")


@pytest.mark.parametrize(
    "text",
    [
        NOTE,
        f"Security Details - SELinux + {NOTE}",
        f"- first: {NOTE}\n- second: {NOTE}\n",
        "  Security:    " + NOTE.replace(" + ", "\n               + ") + "\n\nSave these results?",
        f"<System><JSON>{STORED}</JSON></System>\n<Result>E: No such file or directory</Result>",
        f"<JSON>{html.escape(STORED)}</JSON>",
    ],
)
def test_phoronix_note_is_put_back_into_the_kernels_words(text):
    assert read_listing(text) == UNPATCHED


@pytest.mark.parametrize("at_spaces", [False, True])
@pytest.mark.parametrize(
    "lines", [[f"{FOLDER}/{name}:{text}" for name, text in UNPATCHED.items()], [NOTE]]
)
def test_lines_that_a_terminal_or_a_mail_wrapped_are_joined(lines, at_spaces):
    def gist(found):  # a space at the edge of a row cannot always be told
        return {
            name: (each.state, each.text.replace(" ", "")) for name, each in describe(found).items()
        }

    for width in range(72, 133):
        rows = [
            row.rstrip()
            for line in lines
            for row in (
                textwrap.wrap(line, width) if at_spaces else re.findall(f".{{1,{width}}}", line)
            )
        ]
        assert gist(read_listing("\n".join([*rows, "me@host:~$ "]))) == gist(UNPATCHED), width


@pytest.mark.parametrize(
    "other",
    [
        "Settings for eth0:\n\tSpeed: Unknown!\n\tDuplex: Unknown! (255)",
        "  Type: Unknown\n  Manufacturer: Unknown",
        "state: Unknown",
        "$ scan\nStatus: Vulnerable\nopenssl: Not affected",
        "$ scan\nVulnerability Report: 3 found",
        "$ cat status\nUnknown",
        "Spectre V2 : Mitigation: Retpolines\nMDS: Mitigation: Clear CPU buffers",
        "/srv/app/vulnerabilities/readme:Read this first",
        f"$ file {FOLDER}/*\n{FOLDER}/mds: ASCII text",
        f"grep: {FOLDER}/l1tf: Permission denied",
        "Linux db-1 6.1.0 x86_64",
    ],
)
@pytest.mark.parametrize(
    "own",
    [
        "  Meltdown:  Mitigation; PTI",
        "meltdown: Mitigation: PTI",
        f"{FOLDER}/meltdown:Mitigation: PTI",
    ],
)
def test_other_commands_output_adds_no_row(own, other):
    assert read_listing(f"{own}\n{other}") == {"meltdown": "Mitigation: PTI"}


def test_a_new_name_or_a_new_wording_counts_among_known_lines():
    lines = {"mds": "Partly handled", "novel": "Vulnerable", "srbds": "Not affected"}
    assert read_listing("".join(f"{name}:{text}\n" for name, text in lines.items())) == lines


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("bash: ./bench: No such file or directory", "names no CPU vulnerability"),
        (f"cat: {FOLDER}/retbleed: No such file or directory", "only an error.*retbleed"),
        ("grep: /sys/cpu/vulnerabilities/*: No such file or directory", "only an error.*/sys/cpu"),
        (f"grep: {FOLDER}/mds: Permission denied", "only an error.*Permission denied"),
        (f"grep: {FOLDER}/*: Datei oder Verzeichnis nicht gefunden", "only an error.*Datei"),
    ],
)
def test_another_failure_is_not_blamed_on_the_kernel(text, told):
    with pytest.raises(InputError, match=told):
        read_listing(text)


def test_a_hosts_name_before_each_line_is_passed_over():
    line = "web1: /sys/devices/system/cpu/vulnerabilities/meltdown:Mitigation: PTI"
    assert read_listing(line) == {"meltdown": "Mitigation: PTI"}
