"""The manual's commands and Python examples run, and its links lead somewhere.

A page runs from top to bottom in one folder, with less work than a reader's: analyses are quick,
plans are short, and a server listens on a free port while a few scripted testers play.
"""

import asyncio
import json
import re
import shlex
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import pytest
import typer
import uvicorn

from tests.playtests import write_playtest
from tests.tables.saving import save_xlsx
from whyfun import Study, api, plan
from whyfun.analysis import run_analysis
from whyfun.cli import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
ONLY_PARSED = {"--scheduler", "--workers", "--since", "--undo"}
"""Options that need a cluster, PostgreSQL or a store's past. Their own tests run them."""
TESTERS = 12

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def write_tables(folder):
    """The files that the pages take for granted."""
    table, _ = write_playtest(folder, players=30)
    rng = np.random.default_rng(0)
    sessions = pl.read_csv(table).with_columns(
        id=pl.col("player"),
        enemy_speed=pl.col("speed"),
        lives=pl.Series(rng.integers(1, 6, 30)),
        plays_often=pl.col("skill") == "Expert",
        fun=pl.col("fun").replace_strict({"Dull": "Bad", "Fine": "Neutral", "Great": "Good"}),
    )
    sessions.write_csv(table)
    study = folder / "study.toml"
    text = read(study).replace('"Dull", "Fine", "Great"', '"Bad", "Neutral", "Good"')
    study.write_text(re.sub(r'"(Thick|axe)"]', r'\g<0>, current = "\1"', text))
    survey = sessions.select("player", age=pl.Series(rng.integers(18, 60, 30)))
    for name, frame in {"results.xlsx": sessions, "survey.xlsx": survey}.items():
        save_xlsx(folder / name, {"Sheet1": [frame.columns, *frame.rows()]})


async def play_sessions(served):
    study, rng = served.state.playtest.study, np.random.default_rng(0)
    async with (
        served.router.lifespan_context(served),
        httpx.AsyncClient(
            transport=httpx.ASGITransport(served), base_url="http://localhost"
        ) as web,
    ):
        for player in ["me", *map(str, range(TESTERS))]:
            started = await web.post("/api/sessions", json={"key": player * 16, "player": player})
            session = started.raise_for_status().json()["session"]
            answers = {
                name: rng.choice(["A", "B"] if outcome.compare else outcome.options).item()
                for name, outcome in study.outcomes.items()
            }
            finished = await web.post(f"/api/sessions/{session}/finish", json={"answers": answers})
            finished.raise_for_status()


def run_command(line):
    name, *arguments = shlex.split(line, comments=True)[1:]
    COMMANDS[name].make_context(name, list(arguments))
    if ONLY_PARSED & set(arguments):
        return
    if name == "init" and "--out" not in arguments:
        Path("study.toml").unlink()  # Each `init` is another way to begin.
    if name == "data":
        Path("sessions.csv").unlink(missing_ok=True)  # A reader has no such table yet.
    if "--confirm" in arguments:
        # Random answers get no advice, and the current game needs no confirming.
        parameters = Study.load("study.toml").parameters
        game = {key: (each.range or each.options)[-1] for key, each in parameters.items()}
        Path(arguments[-1]).parent.mkdir(exist_ok=True)
        Path(arguments[-1]).write_text(json.dumps(game), encoding="utf-8")
    if name in ("serve", "play"):
        arguments += ["--port", "0"]
    with pytest.raises(SystemExit) as stopped:
        main([name, *arguments])
    assert stopped.value.code == 0, line


@every_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WHYFUN_DB", raising=False)
    monkeypatch.setattr(api, "run_analysis", lambda d, _, *rest: run_analysis(d, "quick", *rest))
    monkeypatch.setattr(plan, "plan", partial(plan.plan, studies=6))
    monkeypatch.setattr(
        uvicorn.Server, "run", lambda s, _: asyncio.run(play_sessions(s.config.app))
    )
    monkeypatch.setattr("whyfun.server.running._spare_from_collection", lambda: None)
    write_tables(tmp_path)
    if page.name == "report.md":
        run_command("whyfun serve study.toml")
    for language, block in FENCE.findall(read(page)):
        if language == "toml" and "[outcomes]" in block:
            Path("study.toml").write_text(block, encoding="utf-8")
            run_command("whyfun assign study.toml --players 2 --out sheet.csv")
        elif language == "python" and not block.startswith(">>>"):  # Those are doctests.
            exec(compile(block, page.name, "exec"), {})
        else:
            for line in re.findall(r"^whyfun .*", block, re.MULTILINE):
                run_command(line)


@every_page
def test_the_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", FENCE.sub("", read(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", read(page)), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    manual = "\n".join(map(read, PAGES))
    options = [flag for one in COMMANDS[name].params for flag in one.opts if flag.startswith("--")]
    words = [f"whyfun {name}", *options]
    assert [word for word in words if not re.search(rf"{word}(?![\w-])", manual)] == []
