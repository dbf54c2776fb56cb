"""The tester's pages: welcome and consent, play, questions, thanks.

They are plain forms, each at an address that names its session, so a reload changes nothing.
"""

import re
import secrets
import time
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlencode, urlsplit

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams

from whyfun.errors import InputError
from whyfun.server import forms
from whyfun.server.guard import describe
from whyfun.server.limits import sender
from whyfun.server.playtest import PREVIEW, Playtest
from whyfun.server.rendering import render
from whyfun.server.wire import LONGEST_COMMENT, PLAYER_PATTERN
from whyfun.store import StoreError
from whyfun.store.columns import tags
from whyfun.store.ledger import Write
from whyfun.store.lookup import unasked_traits
from whyfun.store.schema import Session
from whyfun.store.writes import Finish, StopClock, UnknownSession
from whyfun.study import Study

_YEAR = 365 * 24 * 3600


def routes(playtest: Playtest) -> APIRouter:
    pages = _Pages(playtest)
    router = APIRouter(include_in_schema=False)
    router.add_api_route("/", pages.welcome)
    router.add_api_route("/preview", pages.preview)
    router.add_api_route("/start", pages.start, methods=["POST"])
    router.add_api_route("/play/{session_id}", pages.play)
    router.add_api_route("/questions/{session_id}", pages.questions)
    router.add_api_route("/questions/{session_id}", pages.submit, methods=["POST"])
    return router


class _Pages:
    def __init__(self, playtest: Playtest) -> None:
        self._playtest = playtest
        # Browsers share cookies among ports, so each playtest needs a name of its own.
        self._cookie = f"whyfun_{playtest.settings.seed % 2**20:x}"

    async def welcome(self, request: Request, new: bool = False) -> Response:
        """Go on with this browser's session, or else offer a new one."""
        fields = dict(request.query_params)
        last = None
        if not new:
            with suppress(UnknownSession):
                last, study = await self._playtest.find(request.cookies.get(self._cookie, ""))
        if last and fields.setdefault("player", last.player) == last.player:
            recent = time.time() - last.seen < self._playtest.settings.patience
            if recent and not last.asked:
                return _redirect(_next_step(last))
            if study.consent == self._playtest.study.consent:
                return await self._welcome(QueryParams(fields), returning=True)
        return await self._welcome(QueryParams(fields))

    async def preview(self) -> Response:
        return await self._welcome(QueryParams(preview="yes"))

    async def start(self, request: Request) -> Response:
        form = await forms.read_form(request)
        study = self._playtest.study
        try:
            if not form.get("consent"):
                raise InputError("To take part, tick the box to say that you agree.")
            traits = forms.values(await self._before(study, _player(form)), form, "trait")
            if form.get("preview"):
                return _redirect(f"/play/{PREVIEW}")
            traits |= {name: form[name][:200] for name in tags(study) if form.get(name)}
            key = form.get("key") or secrets.token_hex(16)
            session = await self._playtest.start(key, _player(form), traits, sender(request.scope))
        except (InputError, HTTPException) as error:
            return await self._welcome(form, error=error)
        response = _redirect(_next_step(session))
        secure = request.url.scheme == "https"
        response.set_cookie(self._cookie, session.id, max_age=_YEAR, httponly=True, secure=secure)
        return response

    async def play(
        self,
        request: Request,
        session_id: str,
        game: Annotated[int, Query(ge=0)] = 0,
        completed: bool = True,
    ) -> Response:
        """Send the player to the game, or show its settings to whoever sets it up."""
        session, study = await self._playtest.find(session_id)
        if not completed or game >= len(session.games) or session.completed is not None:
            return _redirect(f"/questions/{session.id}?completed={str(completed).lower()}")
        if game and session.stops[game - 1] is None:
            await self._note(StopClock(session.id, game - 1))
        afterwards = f"/play/{session.id}?game={game + 1}"
        server = str(request.base_url).rstrip("/")
        link = study.game_url and _with_query(
            study.game_url,
            session.games[game]
            | {
                "whyfun_session": session.id,
                "whyfun_game": game,
                "whyfun_server": server,
                "whyfun_return": server + afterwards,
            },
        )
        name = forms.GAME_NAMES[game] if study.pairwise else "game"
        return _page("play", study, session, game=game, name=name, link=link, afterwards=afterwards)

    async def questions(
        self, request: Request, session_id: str, completed: bool = True, sent: bool = False
    ) -> Response:
        session, study = await self._playtest.find(session_id)
        if (sent and session.id == PREVIEW) or session.asked:
            return _page("thanks", study, session, hosted=self._began_here(request, session))
        if not completed and session.completed is None:
            await self._note(Finish(session.id, {}, completed=False))
        elif session.stops[-1] is None:
            await self._note(StopClock(session.id, len(session.games) - 1))
        return await self._questions(request, session, study, completed, QueryParams())

    async def submit(self, request: Request, session_id: str, completed: bool = True) -> Response:
        session, study = await self._playtest.find(session_id)
        form = await forms.read_form(request)
        asked = await self._after(session, study)
        try:
            if not session.asked:
                games = range(len(session.games))
                finish = Finish(
                    session.id,
                    forms.values(asked, form, "outcome"),
                    telemetry=[forms.values(asked, form, "telemetry", game) for game in games],
                    traits=forms.values(asked, form, "trait"),
                    comment=form.get("comment", "").replace("\r\n", "\n")[:LONGEST_COMMENT],
                    asked=True,
                    completed=completed,
                )
                await self._playtest.write(finish)
        except (InputError, HTTPException) as error:
            return await self._questions(request, session, study, completed, form, error)
        return _redirect(f"/questions/{session.id}?sent=true")

    async def _welcome(
        self, form: QueryParams, returning: bool = False, error: Exception | None = None
    ) -> Response:
        study = self._playtest.study
        carried = {name: form[name] for name in ("player", "preview", *tags(study)) if name in form}
        return _page(
            "welcome",
            study,
            None,
            error,
            preview="preview" in carried,
            returning=returning,
            questions=await self._before(study, _player(form)),
            form=form,
            carried=carried | {"key": (error and form.get("key")) or secrets.token_hex(16)},
        )

    async def _questions(
        self,
        request: Request,
        session: Session,
        study: Study,
        completed: bool,
        form: QueryParams,
        error: Exception | None = None,
    ) -> Response:
        return _page(
            "questions",
            study,
            session,
            error,
            questions=await self._after(session, study),
            form=form,
            completed=completed and session.completed is not False,
            hosted=self._began_here(request, session),
            longest=LONGEST_COMMENT,
        )

    async def _before(self, study: Study, player: str | None) -> list[forms.Question]:
        return forms.ask(
            await run_in_threadpool(unasked_traits, self._playtest.store, study, player)
        )

    async def _after(self, session: Session, study: Study) -> list[forms.Question]:
        """Whatever the game has not already reported."""
        asked = forms.ask(v for v in study.outcomes.values() if session.answers.get(v.name) is None)
        for game, reported in enumerate(session.telemetry):
            missing = [v for v in study.telemetry.values() if reported.get(v.name) is None]
            asked += forms.ask(missing, game if study.pairwise else None)
        return asked if session.id == PREVIEW else asked + await self._before(study, session.player)

    async def _note(self, write: Write) -> None:
        """Store it if possible. The page matters more: its answers may be saved later."""
        with suppress(StoreError):
            await self._playtest.write(write)

    def _began_here(self, request: Request, session: Session) -> bool:
        return session.id in (PREVIEW, request.cookies.get(self._cookie))


def _page(
    step: str, study: Study, session: Session | None, error: Exception | None = None, **values: Any
) -> Response:
    status, message, _ = describe(error) if error else (200, None, {})
    values.setdefault("preview", session is not None and session.id == PREVIEW)
    return render(
        f"{step}.html", status, step=step, study=study, session=session, error=message, **values
    )


def _player(form: QueryParams) -> str | None:
    player = form.get("player", "").strip()
    if not re.fullmatch(PLAYER_PATTERN, player):
        raise InputError("The player's id in this link is not valid. Ask for the link again.")
    return player or None


def _next_step(session: Session) -> str:
    game = len(session.games) if session.stops[-1] else session.stops.index(None)
    return f"/play/{session.id}?game={game}"


def _with_query(url: str, values: dict[str, Any]) -> str:
    spelled = {name: str(v).lower() if isinstance(v, bool) else v for name, v in values.items()}
    parts = urlsplit(url)
    return parts._replace(query="&".join(filter(None, [parts.query, urlencode(spelled)]))).geturl()


def _redirect(address: str) -> Response:
    return RedirectResponse(address, status_code=303)
