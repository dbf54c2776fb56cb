"""The report as one HTML page, with its styles, charts and script inside."""

from functools import cache, partial
from pathlib import Path

import jinja2

from whyfun.analysis import Analysis
from whyfun.report import (
    charts,
    comments,
    figures,
    progress,
    sentences,
    statistics,
    trust,
    whatif,
    wording,
)
from whyfun.report.confirmation import brief
from whyfun.report.summary import describe_data
from whyfun.tables.wording import counted


def render_page(analysis: Analysis, *, framed: bool = False) -> str:
    """The whole report. `framed` keeps its links inside a notebook's frame."""
    variables = analysis.variables
    titles = {key: wording.shortened(variable.title) for key, variable in variables.items()}
    return (
        _templates()
        .get_template("report.html")
        .render(
            analysis=analysis,
            variables=variables,
            titles=titles,
            briefing=brief(analysis),
            size=describe_data(analysis),
            room=figures.Room.each_of(len(analysis.findings.outcomes)),
            figure=partial(figures.figure, analysis),
            what_if=whatif.what_if(analysis),
            method_titles=_method_titles(analysis),
            framed=framed,
        )
    )


def _method_titles(analysis: Analysis) -> dict[str, str]:
    # Only an analysis that ran the methods has paid for importing them.
    if not analysis.methods:
        return {}
    if analysis.study.pairwise:
        from whyfun.selection.pairs import results as pairs

        return pairs.METHODS | pairs.LEARNERS
    from whyfun.selection.ratings import results as ratings

    return ratings.METHODS


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(
        sentence=wording.html,
        fixed=wording.fixed,
        percent=wording.percent,
        p_value=wording.p_value,
        counted=counted,
        series=wording.series,
        lookup=lambda key, table: table[key],
    )
    environment.tests["supported"] = sentences.supported
    environment.globals.update(
        charts=charts,
        comments=comments,
        figures=figures,
        statistics=statistics,
        progress=progress,
        sentences=sentences,
        trust=trust,
        wording=wording,
    )
    environment.globals["model_script"] = whatif.model_script
    return environment
