"""The examples in docs/games.md."""

import re
import shutil

from benchmarks.server_process import Server
from tests.clients.drivers import HERE, UNITY, compile_csharp
from tests.conftest import require
from whyfun.store import read_table

GUIDE = (HERE.parents[1] / "docs" / "games.md").read_text(encoding="utf-8")
GAME = "const game = { play() { this.onHit(this.speed); this.onHit(this.speed + 1); } };"
MISTAKE = """async (server) => {
    const { Playtest } = await import(`${server}/whyfun.mjs`);
    const errors = [];
    const playtest = new Playtest(server, { patience: 60, onError: (e) => errors.push(e.message) });
    const stored = await (await playtest.start()).finish({ fun: 9 });
    return [stored, playtest.pending, errors];
}"""


def example(language):
    return re.search(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


def test_the_browser_example_works_from_another_origin(browser, tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(example("toml"), encoding="utf-8")
    with Server(study) as server, browser.new_page() as page:
        page.goto(f"http://localhost:{server.port}/api/health")
        stored, pending, (error,) = page.evaluate(MISTAKE, server.url)
        assert (stored, pending) == (False, 0)
        assert "422" in error

        script = GAME + example("js").replace("http://localhost:8000", server.url)
        page.add_script_tag(type="module", content=script)
        page.wait_for_url(f"{server.url}/questions/*")
        assert "How much fun was that?" in page.inner_text("body")
        _, row = read_table(study).to_dicts()
    assert abs(row["response"] - row["speed"] - 0.5) < 1e-9


def test_the_unity_example_compiles(tmp_path):
    require(shutil.which("mcs"), "Mono")
    source = tmp_path / "Level.cs"
    source.write_text(example("csharp"), encoding="utf-8")
    sources = [source, HERE / "UnityStandIn.cs", *(UNITY / "Runtime").rglob("*.cs")]
    # The example sets a field that only a real game would read.
    compile_csharp(tmp_path / "Game.dll", sources, "-t:library", "-nowarn:414")
    assert (tmp_path / "Game.dll").exists()
