"""The tests of the installed package, which scripts/try-python runs."""

from pathlib import Path

import pytest

import libtfc


@pytest.fixture
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def data(root):
    return root / "tests/data"


@pytest.fixture
def echo(tmp_path):
    """Makes a function that passes a value through a model of the given type."""

    def make(type_name):
        path = tmp_path / f"{type_name}.pbtxt"
        path.write_text(f"""
            node {{ name: 'x' op: 'Placeholder' attr {{ key: 'dtype' value {{ type: DT_{type_name} }} }} }}
            node {{ name: 'y' op: 'Identity' input: 'x' attr {{ key: 'T' value {{ type: DT_{type_name} }} }} }}""")
        model = libtfc.load(path)
        return lambda value: model(value)["y"]

    return make
