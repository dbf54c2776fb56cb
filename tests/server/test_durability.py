import asyncio

from benchmarks.server_players import Crowd, kill_under_load, write_study
from benchmarks.server_process import Server
from tests.server.serving import full_disk


def test_killing_the_server_under_load_loses_and_doubles_nothing(tmp_path):
    with Server(write_study(tmp_path)) as server:
        crowd = asyncio.run(kill_under_load(server, players=20, kills=2))
    assert crowd.errors > 0
    assert crowd.audit(server) == (0, 0)


def test_two_workers_share_a_postgresql_store(tmp_path, postgres):
    with Server(write_study(tmp_path), postgres, "--workers", "2") as server:
        crowd = Crowd(server.port)

        async def play():
            playing = asyncio.create_task(crowd.play(40))
            while len(crowd.ratings) < 80 and not playing.done():
                await asyncio.sleep(0.05)
            crowd.playing = False
            await playing

        asyncio.run(asyncio.wait_for(play(), 120))
        assert len(server.process.children()) >= 2
    assert crowd.errors == 0
    assert crowd.audit(server) == (0, 0)


def test_a_disk_that_fills_under_load_gives_errors_and_loses_no_acknowledgement(tmp_path):
    with Server(write_study(tmp_path)) as server:
        crowd = Crowd(server.port)

        async def fill_then_crash():
            playing = asyncio.create_task(crowd.play(20))
            with full_disk(server, room=400_000):
                while crowd.errors < 100 and not playing.done():
                    await asyncio.sleep(0.05)
                assert crowd.waits
            server.kill()
            crowd.playing = False
            await asyncio.to_thread(server.start)
            await playing

        asyncio.run(asyncio.wait_for(fill_then_crash(), 120))
        assert "Cannot use the store" in server.errors()
    assert crowd.audit(server) == (0, 0)
