import pytest


@pytest.fixture(autouse=True)
def apart_from_this_machine(own_folders):
    pass
