"""What engines and the report need of the clients' files."""

import json
import re
import shutil

import numpy as np
import pytest

from tests.clients.drivers import UNITY, ClientError, compile_csharp
from tests.conftest import require
from whyfun import Study
from whyfun.files import javascript_client


def test_the_javascript_client_can_be_inlined_in_a_page():
    text = javascript_client().read_text(encoding="utf-8")
    assert not re.search(r"</script|<!--|^import\b", text, re.IGNORECASE | re.MULTILINE)


def test_every_file_of_the_unity_package_has_its_own_meta():
    paths = set(UNITY.rglob("*"))
    metas = {path for path in paths if path.suffix == ".meta"}
    # Unity hides a folder that ends in a tilde, and warns of a .meta for it.
    assets = {path for path in paths - metas if not path.name.endswith("~")}
    assert {meta.with_suffix("") for meta in metas} == assets
    guids = {re.search(r"^guid: ([0-9a-f]{32})$", m.read_text(), re.MULTILINE)[1] for m in metas}
    assert len(guids) == len(metas)


def test_the_unity_sample_comes_with_a_valid_study():
    (sample,) = json.loads((UNITY / "package.json").read_text())["samples"]
    assert list(Study.load(UNITY / sample["path"] / "study.toml").parameters) == ["size"]


def test_the_csharp_core_compiles_without_an_engine(tmp_path):
    require(shutil.which("mcs"), "Mono")
    compile_csharp(tmp_path / "Core.dll", (UNITY / "Runtime" / "Core").rglob("*.cs"), "-t:library")
    assert (tmp_path / "Core.dll").exists()


def test_csharp_numbers_make_the_round_trip_under_a_german_locale(lasting):
    client, rng = lasting("csharp"), np.random.default_rng(0)
    assert client.naively_parse("0.25") == 25
    numbers = [1e21, -3.0, *(rng.normal(size=200) * 10.0 ** rng.integers(-30, 30, 200))]
    row = {str(place): float(number) for place, number in enumerate(numbers)}
    client.load('\ufeff{"format": 1, "features": {}, "outcomes": {}}')
    assert client.correct({"0": 0.25, "1": 0.1}) == {"0": 0.25, "1": 0.1}
    # Mono's own parser can miss the last bit of a number with 16 digits.
    assert client.correct(row) == pytest.approx(row, rel=1e-15, abs=0)
    assert client.as_float(0.1) == 0.1


@pytest.mark.parametrize(
    "text", ["", '{"format": 1, "fea', "[" * 10**5, '"\\u12"', "{} x", "[1,]"], ids=len
)
def test_csharp_refuses_what_is_not_json(lasting, text):
    with pytest.raises(ClientError, match=r"damaged \(it is not JSON"):
        lasting("csharp").load(text)
