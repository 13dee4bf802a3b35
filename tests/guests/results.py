"""Reading a result's JSON."""


def primary(result, workload=None):
    rows = [row for row in result["results"] if row["primary"]]
    return [row for row in rows if workload in (None, row["workload"])]


def by_arm(result, key):
    return {arm["name"]: arm[key] for arm in result["arms"]}


def assert_all_measured(result):
    assert result["state"] == "finished"
    assert all(by_arm(result, "verified").values())
    assert [row for row in primary(result) if not row["rounds"]] == [], result["warnings"]
