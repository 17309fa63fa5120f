"""`python -m recipes CONFIG --speech AUDIOFOLDER --stock VOICES --work DIR`. Run it again to resume."""

import argparse
import tomllib
from itertools import chain
from pathlib import Path

from recipes.attacker import make_attacker, make_profiles
from recipes.content import make_alignment, make_content, make_pairs
from recipes.ear import make_ear
from recipes.features import make_features
from recipes.lessons import make_lessons, make_scripts
from recipes.mood import make_contours, make_means, make_mood, make_nudges, make_usual
from recipes.pieces import make_pieces
from recipes.run import Run
from recipes.seed import make_seed
from recipes.speakers import make_speakers
from recipes.speller import make_speller
from recipes.tokenizer import make_aligners, make_tokenizer
from recipes.vocoder import make_vocoder
from recipes.voiceprint import make_voiceprint
from voiceveil.device import choose_device

STAGES = {
    "seed": make_seed,
    "speakers": make_speakers,
    "features": make_features,
    "aligners": make_aligners,
    "pieces": make_pieces,
    "tokenizer": make_tokenizer,
    "alignment": make_alignment,
    "pairs": make_pairs,
    "content": make_content,
}
# A configuration that has one of these tables makes that network alone.
SINGLES = {
    "vocoder": {"scripts": make_scripts, "lessons": make_lessons, "vocoder": make_vocoder},
    "ear": {"ear": make_ear},
    "voiceprint": {"voiceprint": make_voiceprint},
    "speller": {"speller": make_speller},
    "attacker": {"profiles": make_profiles, "attacker": make_attacker},
    "mood": {
        "contours": make_contours,
        "means": make_means,
        "nudges": make_nudges,
        "usual": make_usual,
        "mood": make_mood,
    },
}
SHAREABLE = {"seed", "features", "pieces", "alignment", "pairs", "scripts", "lessons", "profiles"}
SHAREABLE |= {"contours", "means", "nudges"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes", description="Rebuild voiceveil's weights.")
    parser.add_argument("config", type=Path)
    parser.add_argument("--speech", type=Path, help="an audiofolder of English with a text column")
    parser.add_argument(
        "--cohort", type=Path, help="an audiofolder of more speakers, for the ear, voiceprint, attacker and mood"
    )
    parser.add_argument("--stock", type=Path, help="the voices folder of the kokoro-js package")
    parser.add_argument("--work", type=Path, required=True, help="for caches, checkpoints and the finished weights")
    parser.add_argument("--start", type=Path, help="weights of the same sizes to go on from")
    parser.add_argument("--stages", nargs="+", choices=list(chain(STAGES, *SINGLES.values())))
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--share", nargs=2, type=int, default=(0, 1), metavar=("I", "N"), help="be process I of N")
    args = parser.parse_args()
    config = tomllib.loads(args.config.read_text(encoding="utf-8"))
    stages = next((SINGLES[name] for name in SINGLES if name in config), STAGES)
    chosen = args.stages or list(stages)
    if not set(chosen) <= set(stages):
        parser.error(f"the stages of {args.config} are {', '.join(stages)}")
    if args.share[1] > 1 and (len(chosen) > 1 or chosen[0] not in SHAREABLE):
        parser.error(f"--share works on one stage at a time, out of {', '.join(sorted(SHAREABLE))}")
    if "speller" not in config and not args.speech:
        parser.error(f"{args.config} needs --speech")
    if stages is STAGES and not args.stock:
        parser.error(f"{args.config} needs --stock")
    if stages is STAGES and bool(args.start) == bool(config["aligners"]):
        parser.error("give either --start or a configuration with aligners: one of them has to label the speech")
    device = choose_device(args.device)
    run = Run(config, args.speech, args.stock, args.work, device, tuple(args.share), args.start, args.cohort)
    for stage in chosen:
        stages[stage](run)


if __name__ == "__main__":
    main()
