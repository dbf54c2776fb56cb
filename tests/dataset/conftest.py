import pytest

from whyfun import Study
from whyfun.dataset import load_dataset


@pytest.fixture
def read(tmp_path):
    """Load CSV texts, saved as a.csv, b.csv and so on, under a study of `speed` and `fun`."""

    def load(*texts, **keys):
        paths = [tmp_path / f"{name}.csv" for name in "abcd"[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8", newline="")
        study = Study(**{"parameters": {"speed": {}}, "outcomes": {"fun": {}}} | keys)
        return load_dataset(paths, study)

    return load
