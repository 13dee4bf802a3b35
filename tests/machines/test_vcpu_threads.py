from twinbench.machines.libvirt.vcpu_threads import find_vcpu_threads, read_waits


def add_qemu(root, pid, uuid, waits):
    """`waits` gives each thread's nanoseconds by its name."""
    for number, (name, waited) in enumerate(waits.items(), pid):
        (thread := root / f"proc/{pid}/task/{number}").mkdir(parents=True)
        (thread / "comm").write_text(f"{name}\n")
        (thread / "schedstat").write_text(f"7 {waited} 9\n")
    (root / f"proc/{pid}/cmdline").write_text(f"qemu\0-uuid\0{uuid}\0-m\0")


def test_only_that_guests_vcpus_count_and_in_their_order(tmp_path):
    waits = {"qemu": 5, "CPU 10/KVM": 3 * 10**9, "CPU 2/KVM": 10**9, "worker": 5}
    add_qemu(tmp_path, 100, "ours", waits)
    add_qemu(tmp_path, 200, "ours-too", {"CPU 0/KVM": 5})
    assert read_waits(find_vcpu_threads("ours", tmp_path)) == [1, 3]
    assert find_vcpu_threads("elsewhere", tmp_path) == []


def test_a_guest_that_is_gone_has_no_waits(tmp_path):
    add_qemu(tmp_path, 100, "ours", {"CPU 0/TCG": 5})
    [thread] = find_vcpu_threads("ours", tmp_path)
    (thread / "schedstat").unlink()
    assert read_waits([thread]) == []
