from hypothesis import settings

pytest_plugins = ["tests.support.local_run", "tests.support.reported_run"]

# Property tests draw the same examples on every run, and a busy host does not fail them.
settings.register_profile("seeded", derandomize=True, deadline=None)
settings.load_profile("seeded")
