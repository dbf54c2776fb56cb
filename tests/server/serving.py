"""Studies and calls that the server's tests share."""

import secrets
from contextlib import contextmanager

import psutil
import pytest

from benchmarks.server_process import Server
from whyfun import InputError
from whyfun.store import read_table

RATINGS = """
name = "Cave <b>Run</b>"
player = "player"
randomized = true
planned_players = 500
consent = "We keep your answers for a year."
[parameters]
speed = { label = "Bat speed", range = [0.5, 2] }
lives = { range = [1, 5], integer = true }
[traits]
skill = { question = "How good are you?", levels = ["None", "Some", "Expert"] }
age = { question = "Your age", range = [5, 100], integer = true }
plays = { question = "Where do you play?", ticks = ["PC", "Phone, tablet"] }
[telemetry]
deaths = { integer = true }
jumps = { from = { event = "jump", stat = "count" } }
[outcomes]
fun = { question = "How much fun was it?", range = [1, 7], integer = true, goal = "max" }
hard = { question = "How hard was it?", levels = ["Easy", "Just right", "Hard"] }
time = { from = "duration" }
"""
PAIRS = """
player = "player"
randomized = true
game_url = "/api/health?build=7#top"
[parameters]
speed = { levels = [0.5, 1.0, 1.5] }
fog = { choices = [true, false] }
[traits]
hand = { question = "Your hand", choices = ["Left", "Right"] }
[telemetry]
tired = { question = "Did you tire?", levels = ["No", "Yes"] }
[outcomes]
fun = { question = "Which was more fun?", compare = "4afc" }
"""


def serving(folder, study, db=None, *options):
    (folder / "study.toml").write_text(study, encoding="utf-8")
    return Server(folder / "study.toml", db, *options)


def start(server, **body):
    reply = server.http.post("/api/sessions", json={"key": secrets.token_hex(8)} | body)
    return reply.raise_for_status().json()


def send_events(server, session, count=1, key="k", **body):
    events = [{"type": "jump", "time": second} for second in range(count)]
    body = {"key": key, "game": 0, "events": events} | body
    return server.http.post(f"/api/sessions/{session}/events", json=body)


def finish(server, session, answers, **body):
    return server.http.post(f"/api/sessions/{session}/finish", json={"answers": answers} | body)


def rows(server, **wanted):
    try:
        table = read_table(server.study, server.db)
    except InputError as error:
        assert "has no sessions" in str(error)
        return []
    return [row for row in table.to_dicts() if wanted.items() <= row.items()]


@contextmanager
def full_disk(server, room=0):
    """The system refuses the server's writes beyond `room` bytes of any file."""
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        pytest.skip("this system cannot limit a running process's files")
    before = server.process.rlimit(psutil.RLIMIT_FSIZE)
    server.process.rlimit(psutil.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        server.process.rlimit(psutil.RLIMIT_FSIZE, before)
