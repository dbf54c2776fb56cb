"""`whyfun init`: write a study file."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from whyfun.cli.terminal import interactive, say
from whyfun.errors import InputError
from whyfun.files import write_text

if TYPE_CHECKING:
    from whyfun.drafting import Draft
    from whyfun.study import Study


def init(
    data: Annotated[
        list[Path] | None,
        typer.Argument(help="Tables to draft from: sessions, a questionnaire, a table of levels."),
    ] = None,
    out: Annotated[Path, typer.Option(help="The study file to write.")] = Path("study.toml"),
    outcome: Annotated[
        list[str] | None, typer.Option(help="A column to explain; may be repeated.")
    ] = None,
    player: Annotated[str | None, typer.Option(help="The column that identifies a person.")] = None,
    parameter: Annotated[
        list[str] | None, typer.Option(help="A column that you set; may be repeated.")
    ] = None,
    condition: Annotated[
        list[str] | None,
        typer.Option(help="A column that holds one condition's answers; give one for each."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
) -> None:
    """Write a commented study file, drafted from the data's columns if given."""
    from whyfun.drafting import BLANK_STUDY, draft_study, render

    _check_target(out, data or [], force)
    if not data:
        if outcome or player or parameter or condition:
            raise InputError("--outcome, --player and --parameter name columns; give the DATA too.")
        write_text(out, BLANK_STUDY.read_text(encoding="utf-8"))
        say(f"Wrote {out}, with examples to replace. Next: whyfun plan {_typed(out)}")
        return
    redraft = partial(draft_study, data, conditions=condition or ())
    draft = redraft(outcome or (), player, parameter)
    if interactive():
        draft = _interview(draft, redraft, outcome, player, parameter)
    study = draft.study()
    write_text(out, render(draft))
    say(f"Wrote {out}. The roles are guesses: check them there.", "bold")
    for section, variables in draft.variables().items():
        say(f"  {section}: {', '.join(variables) or 'none'}")
    for sentence in draft.left_out():
        say(sentence)
    aimed = (p for p in draft.having("outcome") if "goal" in p.extra and not p.compares)
    coded = [profile.header for profile in aimed if profile.scale is None]
    if coded:
        say(
            f"The goals take a higher number to mean more of {', '.join(coded)}. If 1 stood for "
            "the most, swap max and min, or the advice will be the wrong way round.",
            "yellow",
        )
    if not study.parameters:
        say(
            "No column is plainly a setting, so none is advised. Name any with --parameter.",
            "yellow",
        )
    for profile in draft.profiles:
        if profile.order_unknown:
            say(f"Put the levels of {profile.header} in order, low to high.", "yellow")
    _try_out(data, study, out)


def _check_target(out: Path, data: Sequence[Path], force: bool) -> None:
    if not out.exists():
        return
    if any(path.exists() and out.samefile(path) for path in data):
        raise InputError(f"{out} is the data itself. Name another file with --out.")
    if not force and not (interactive() and typer.confirm(f"{out} exists. Replace it?")):
        raise InputError(f"{out} exists already. Name another with --out, or give --force.")


def _try_out(data: list[Path], study: "Study", out: Path) -> None:
    """Read the data as the draft describes it, so that its problems show now."""
    from whyfun.dataset import load_dataset

    try:
        dataset = load_dataset(data, study)
    except InputError as error:
        say(f"Before it can be analysed: {error}", "yellow")
        return
    say(f"It reads {len(dataset):,} rows of {dataset.player_count:,} players.")
    for note in dataset.notes:
        say(f"  {note}")
    say(f"Next: whyfun analyze {' '.join(map(_typed, data))} --study {_typed(out)}")


def _typed(path: Path) -> str:
    """A path as it is typed in any shell."""
    return f'"{path}"' if set(str(path)) & set(" ()&'") else str(path)


def _interview(
    draft: "Draft",
    redraft: "Callable[..., Draft]",
    outcomes: list[str] | None,
    player: str | None,
    parameters: list[str] | None,
) -> "Draft":
    """Ask what no column can tell, with the guesses as defaults."""
    headers = [profile.header for profile in draft.profiles if profile.columns]

    def ask(question: str, guess: list[str], fewest: int = 0, most: int | None = None) -> list[str]:
        return _pick(question, headers, guess, fewest, most)

    def having(role: str) -> list[str]:
        return [profile.header for profile in draft.having(role)]

    _show("The columns:", headers)
    if player is None:
        guess = [draft.design["player"]] if "player" in draft.design else []
        player = "".join(ask("Which identifies a person?", guess, most=1))
    if doubts := [profile.header for profile in draft.profiles if profile.doubtful]:
        say(f"In doubt, and left out unless you name them: {', '.join(doubts)}.")
    if not outcomes:
        guess = [name for name in having("outcome") if name in headers]
        picked = ask("Which do you want explained?", guess, fewest=not having("outcome"))
        # Left as guessed, they keep their means of items and get no goal that is not plain.
        outcomes = [] if picked == guess else picked
    if parameters is None:
        guess = [name for name in having("parameter") if name not in (*outcomes, player)]
        parameters = ask("Which are settings that you chose?", guess)
    draft = redraft(outcomes, player, parameters)
    if parameters:
        draft.design["randomized"] = typer.confirm("Were those settings drawn at random?")
    for profile in draft.profiles:
        answers = sorted(profile.answers)
        if profile.order_unknown:
            _show(f"The answers to {profile.header}:", answers)
            order = _pick("Their order, from low to high?", answers, [], len(answers))
            best = _pick("Which is the best answer?", answers, order[-1:], 0, 1)
            profile.extra["levels"] = order
            profile.extra |= {"goal": "max" if best == order[-1:] else best[0]} if best else {}
        elif profile.header in draft.design.get("where", ()):
            _show(f"The questions in {profile.header}:", answers)
            chosen = _pick("Which one shall this study analyse?", answers, answers[:1], 1, 1)
            draft.design["where"] = {profile.header: chosen[0]}
    return draft


def _show(title: str, options: Sequence[str]) -> None:
    say(title, "bold")
    for number, option in enumerate(options, start=1):
        say(f"{number:4}  {option}")


def _pick(
    question: str, options: list[str], guess: list[str], fewest: int, most: int | None = None
) -> list[str]:
    """Ask for options by their numbers until the reply will do; 0 is none of them."""
    by_number = {str(number): option for number, option in enumerate(options, start=1)}
    default = " ".join(str(options.index(option) + 1) for option in guess if option in options)
    while True:
        reply = typer.prompt(question, default=default or "0").replace(",", " ").split()
        numbers = [number for number in dict.fromkeys(reply) if number != "0"]
        if set(numbers) <= by_number.keys() and fewest <= len(numbers) <= (most or len(options)):
            return [by_number[number] for number in numbers]
        count = "one" if most == 1 else "all" if fewest == len(options) else "any"
        say(
            f"Give {count} of the numbers 1 to {len(options)}{'' if fewest else ', or 0 for none'}."
        )
