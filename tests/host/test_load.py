from twinbench.host import load


def test_the_load_is_the_share_at_work_between_two_readings(tmp_path, monkeypatch):
    def counts(line):
        (tmp_path / "proc/stat").write_text(f"cpu  {line}\ncpu0 1 1 1 1 1 1 1 1 1 1\n")

    (tmp_path / "proc").mkdir()
    monkeypatch.setattr(load, "_SHORTEST_SECONDS", 0)
    meter = load.LoadMeter(tmp_path)
    assert meter.read() is None
    counts("100 0 50 900 0 0 0 0 80 0")
    assert meter.read() is None
    counts("130 0 60 1040 10 5 5 0 110 0")
    assert meter.read() == 0.25
    meter.reset()
    counts("200 0 60 1040 10 5 5 0 110 0")
    assert meter.read() is None
