import pytest


class Host:
    """A made-up /proc and /sys."""

    def __init__(self, root):
        self.root = root

    def write(self, name, value):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{value}\n")
        return path

    def write_cpu(self, name, value):
        self.write(f"sys/devices/system/cpu/{name}", value)

    def set_flags(self, flags):
        one = f"model name\t: Made-up CPU: 3 GHz\nmicrocode\t: 0xf4\nflags\t\t: fpu {flags}\n"
        self.write("proc/cpuinfo", f"processor\t: 0\n{one}\nprocessor\t: 1\n{one}")

    def add_battery(self, status, name="BAT0", **more):
        for file, value in {"type": "Battery", "status": status, **more}.items():
            self.write(f"sys/class/power_supply/{name}/{file}", value)


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path / "root")
    host.set_flags("vmx")
    host.write("proc/meminfo", "MemTotal:  8000 kB\nMemFree:  1000 kB\nMemAvailable:  5000 kB")
    host.write_cpu("online", "0-2,5")
    return host
