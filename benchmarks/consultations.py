"""Finding identifiers in text: `python -m benchmarks.consultations consultations.csv [--show]`."""

import csv
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.sets import LABELS, labels_in
from benchmarks.written import written_plans
from voiceveil import Settings
from voiceveil.pipeline import Pipeline
from voiceveil.words.text import FILLERS, phrase_of


def main(table: Path, show: bool) -> None:
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    talks, places = defaultdict[str, list[str]](list), []
    for row in rows:
        places.append((row["consultation"], len(talks[row["consultation"]])))
        talks[row["consultation"]] += re.sub(r"<[^>]*>", " ", row["text"]).split()
    plans = written_plans(Pipeline(Settings()), talks)
    kept = {(name, int(word.start)) for name, plan in plans.items() for word in plan.words}
    every = {(name, n) for name, words in talks.items() for n, word in enumerate(words) if phrase_of(word)}

    def report(what: str, name: str, n: int) -> None:
        if show:
            print(what, *talks[name][max(0, n - 6) : n], f"[{talks[name][n]}]", *talks[name][n + 1 : n + 4])

    labelled, total, found = set(), Counter[str](), Counter[str]()
    for number, span, category in labels_in(LABELS / "consultations.csv"):
        name, first = places[number]
        labelled |= (own := {(name, first + n) for n in span})
        left = [n for _, n in sorted(own & kept) if set(phrase_of(talks[name][n])) - FILLERS - {"the", "of", "and"}]
        total[category] += 1
        found[category] += not left
        for n in left:
            report(f"missed {category}:", name, n)
    for name, n in sorted(changed := every - labelled - kept):
        report("changed:", name, n)
    for category, count in total.most_common():
        print(f"{category:14}{found[category]:4} of {count:3} gone whole")
    recall = sum(found[c] for c in ("person", "birth", "address")) / sum(
        total[c] for c in ("person", "birth", "address")
    )
    print(f"names, birth dates and addresses: {recall:.1%}")
    print(f"other words changed: {len(changed)} of {len(every - labelled)}, {len(changed) / len(every - labelled):.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--show" in sys.argv)
