"""A run that only writes plans."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from voiceveil.jobs import work
from voiceveil.jobs.crew import Crew
from voiceveil.jobs.inputs import list_inputs
from voiceveil.jobs.labels import listed_speakers
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.plans import Planner
from voiceveil.jobs.report import Failure, Report
from voiceveil.jobs.requests import remember
from voiceveil.jobs.sources import enrol, find_sources
from voiceveil.jobs.space import minding_space
from voiceveil.settings import Settings
from voiceveil.vault import Vault


def scan(inputs: Sequence[Path], vault: Vault, settings: Settings, tell: Callable[[float, int], None]) -> Report:
    with minding_space(vault.folder), closing(Ledger(vault.folder)) as ledger:
        sources, failures = find_sources(list_inputs(inputs), ledger, vault.withdrawn())
        planner, total = Planner(sources, vault, ledger, settings, "scan"), len(sources)
        enrol([(source, source.speakers) for source in sources], ledger)
        remember(ledger, inputs, None, settings, ((own, *listed_speakers(own, False)) for own in sources))
        with Crew(settings, vault.key, total) as crew:
            causes = planner(crew, lambda share: tell(share * total, total))
    failures += [Failure(source.given.shown, causes[source.digest]) for source in sources if source.digest in causes]
    plans, kinds, unheard = {}, Counter[str](), dict[Path, list[tuple[float, float]]]()
    for source in sources:
        if source.digest not in causes and (path := planner.shelf.path(source)):
            plans[source.given.shown], (found, times) = path, work.tally(planner.outline(source))
            kinds.update(found)
            unheard |= {source.given.shown: times} if times else {}
    return Report(plans, failures, [], 0, vault.folder, dict(kinds.most_common()), unheard)
