"""An audit's table, and its false alarms: `python -m benchmarks.audit ORIGINAL ANONYMIZED --vault DIR [--shuffles N]`.

A shuffle deals the outputs out among the speakers at random, so that no attack should succeed. The originals keep
their labels, for the control. What owes nothing to labels stays as it was, or is left out.
"""

import argparse
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from voiceveil import AuditSettings
from voiceveil.audit.corpus import Corpus
from voiceveil.audit.examine import examine
from voiceveil.audit.findings import Evidence, Threat
from voiceveil.audit.verdict import judge
from voiceveil.jobs.auditing.kit import Kit
from voiceveil.jobs.auditing.order import order_of
from voiceveil.jobs.auditing.work import hear
from voiceveil.jobs.ledger import Ledger
from voiceveil.units import ignore
from voiceveil.vault import Vault


def shuffled(corpus: Corpus, seed: int) -> Corpus:
    others = (corpus.takes[n] for n in np.random.default_rng(seed).permutation(len(corpus.takes)))
    dealt = zip(corpus.takes, others, strict=True)
    takes = [replace(own, after=other.after, second=other.second, identifiers=[]) for own, other in dealt]
    return Corpus(takes, {}, corpus.enrolment)


def table(evidence: Evidence) -> str:
    """EER by size, side by side. Those that are clearly not chance are bold."""
    lines = [f"| Attacker | {' | '.join(own.capitalize() for own in get_args(Threat))} |", "|---" * 5 + "|"]
    for name in dict.fromkeys(own.attacker for own in evidence.attacks):
        cells = ([a for a in evidence.attacks if (a.attacker, a.threat) == (name, own)] for own in get_args(Threat))
        shown = (" / ".join(f"**{a.eer:.1f}**" if a.succeeds else f"{a.eer:.1f}" for a in own) for own in cells)
        lines.append(f"| `{name}` | {' | '.join(shown)} |")
    return "\n".join(lines)


def main(original: Path, anonymized: Path, folder: Path, shuffles: int) -> None:
    kit, vault = Kit(settings := AuditSettings()), Vault.open(folder)
    with closing(Ledger(folder)) as ledger:
        corpus, _ = hear(order_of(original, anonymized, settings, vault, ledger), kit, vault, ignore)
    evidence = examine(corpus, settings.chosen, frozen := kit.frozen).evidence
    print(table(evidence), judge(evidence).verdict, evidence.strongest(), evidence.utility, sep="\n", flush=True)
    for seed in range(shuffles):
        found = replace(examine(shuffled(corpus, seed), settings.chosen, frozen).evidence, utility=evidence.utility)
        print(f"shuffle {seed}: {judge(found).verdict}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("original", type=Path)
    parser.add_argument("anonymized", type=Path)
    parser.add_argument("--vault", type=Path, required=True)
    parser.add_argument("--shuffles", type=int, default=0)
    args = parser.parse_args()
    main(args.original, args.anonymized, args.vault, args.shuffles)
