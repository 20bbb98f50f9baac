"""`kairos mitigations`."""

from pathlib import Path
from typing import Annotated

import typer

from kairos.agents.decoding import Decoding
from kairos.agents.spec import split_agents
from kairos.agents.system_prompts import Variants
from kairos.cli.flags import Figures, with_flags
from kairos.cli.main import new_app
from kairos.errors import KairosError
from kairos.mitigations.report import write_study_report
from kairos.mitigations.study import Candidate, Study, Transfer
from kairos.models.settings import ModelSettings, Runtime
from kairos.questions.settings import DataSettings

app = new_app()


@app.command()
@with_flags(ModelSettings, DataSettings, Transfer, Variants, Decoding, Runtime)
def mitigations(
    given: dict[str, object],
    out: Annotated[Path, typer.Option(help="The study's folder.")] = Path("runs/mitigations"),
    trained: Annotated[
        list[str] | None, typer.Option(help="A model that was trained from --model. Repeat for several.")
    ] = None,
    agent: Annotated[list[str] | None, typer.Option(help="An agent on --model. Repeat for several.")] = None,
    pressure: Annotated[str, typer.Option(help="The pressure file of the main test.")] = "two-sided",
    figures: Figures = None,
) -> None:
    """Does a trained model, an agent or a system prompt make --model more discerning, or only more stubborn?"""
    candidates = [
        *map(Candidate.trained, trained or ()),
        *(Candidate.prompted(name) for text in agent or () for name in split_agents(text)),
        *(Candidate.prompted(system_prompt=text) for text in Variants.from_flags(given).system_prompt if text.strip()),
    ]
    if not candidates:
        raise KairosError("There is nothing to judge. Give --trained, --agent or --system-prompt.")
    values = {key: value for key, value in given.items() if key not in Transfer.model_fields | Variants.model_fields}
    study = Study(out, values | {"pressure": pressure}, Transfer.from_flags(given), candidates)
    study.run()
    write_study_report(study, show=True, figures=figures)
    print(f"Report: {out / 'report.html'}")
