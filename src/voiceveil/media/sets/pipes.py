"""Decoder pipes, as in `flac -c -d -s a.flac |`. They are read for what they mean, and never run."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from voiceveil.media.read import RATES, WHOLE, Part


@dataclass(frozen=True)
class Decoded:
    path: str = ""
    part: Part = WHOLE
    rate: int | None = None
    mono: bool = False


class _Program(NamedTuple):
    flags: str  # a pattern for the options that change nothing of the sound
    idle: str = ""  # likewise, for those that take a value
    meanings: tuple[tuple[str, str], ...] = ()  # of the others


_PROGRAMS = {
    "cat": _Program(""),
    "flac": _Program("-[cdsfF]+|--(stdout|decode|silent|totally-silent|force)"),
    "sph2pipe": _Program("-[pua]", "-f", (("-c", "channel"), ("-t", "range"))),
    "sox": _Program(
        r"-[RqDGL2s]|-V\d?|-b\d+|--(no-dither|ignore-length)",
        "-[be]|--(bits|encoding|endian)",
        (("-t|--type", "type"), ("-r|--rate", "rate"), ("-c|--channels", "count")),
    ),
    "ffmpeg": _Program(
        "-(nostdin|hide_banner|nostats|y|vn|bitexact)",
        "-(v|loglevel|acodec|c:a|ab|b:a|threads|sample_fmt)",
        (
            *(("-i", "path"), ("-f", "type"), ("-ar", "rate"), ("-ac", "count"), ("-map_channel", "mapped")),
            *(("-ss", "start"), ("-t", "length"), ("-to", "end")),
        ),
    ),
    "mpg123": _Program("-q|--quiet", "-w", (("-r|--rate", "rate"),)),
    "lame": _Program("--(decode|quiet|silent)"),
    "opusdec": _Program("--(quiet|force-wav|no-dither)", "", (("--rate", "rate"),)),
    "oggdec": _Program("-Q|--quiet", "-o"),
}
_STREAMS = ("-", "pipe:", "pipe:0", "pipe:1", "/dev/stdin", "/dev/stdout")
_HEADERLESS = re.compile(r"raw|[sfu]\d+([lb]e)?|[au]l|(mu|a)law")
_SHELL = re.compile(r"[;&<>()$`]")
_QUOTED = re.compile(r"""'[^']*'|"[^"$`]*"|\\.""")
_TIME = re.compile(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)")


def decode(command: str) -> Decoded:
    """Raises ValueError, with the cause, for a command that does more than decode, pick a channel, cut or resample."""
    command = re.sub(r"\s2> ?/dev/null", "", command).strip().removesuffix("|")
    if _SHELL.search(_QUOTED.sub("", command)):
        raise ValueError("its command needs a shell, and nothing is given to one")
    if re.search(r"""['"\\]""", command):
        (lexer := shlex.shlex(command, posix=True, punctuation_chars="|")).whitespace_split, lexer.commenters = True, ""
        words = list(lexer)
    else:
        words = command.replace("|", " | ").split()
    found = Decoded()
    while words:
        stop = words.index("|") if "|" in words else len(words)
        found, words = _stage(found, words[:stop] or [""]), words[stop + 1 :]
    if not found.path:
        raise ValueError("its command names no file")
    return found


def _stage(found: Decoded, words: list[str]) -> Decoded:
    if (name := PurePosixPath(words[0]).name) not in _PROGRAMS:
        raise ValueError(f"its command is not run, and is none of the decoders {', '.join(_PROGRAMS)}")
    program, rest, files, values = _PROGRAMS[name], iter(words[1:]), list[str](), dict[str, str]()
    for word in rest:
        if word in _STREAMS or not word.startswith("-"):
            files.append(word)
            if name == "sox" and len(files) == 2:
                values |= _effects(list(rest))
        elif meaning := next((m for pattern, m in program.meanings if re.fullmatch(pattern, word)), None):
            values[meaning] = next(rest, "")
            files += [values.pop("path")] if meaning == "path" else []
            raw = meaning in ("rate", "count") or (meaning == "type" and _HEADERLESS.fullmatch(values[meaning]))
            if raw and not files and name in ("sox", "ffmpeg"):
                raise ValueError(f"its {name} command describes audio that has no header, which cannot be read")
        elif re.fullmatch(program.idle, word):
            next(rest, "")
        elif not re.fullmatch(program.flags, word):
            raise ValueError(f"the option {word} of its {name} command is not understood")
    if len(paths := [file for file in files if file not in _STREAMS]) != (not found.path):
        raise ValueError(f"its {name} command has to read one file and write to the pipe")
    return _changed(replace(found, path=found.path or paths[0]), values)


def _effects(words: list[str]) -> dict[str, str]:
    """Of sox, which come last."""
    patterns = (
        r"remix (?P<channel>\d+)",
        r"channels (?P<count>\d+)",
        r"rate (?:-[qlmhv] )?(?P<rate>\S+)",
        r"trim (?P<start>[\d:.]+)(?: =(?P<end>[\d:.]+)| (?P<length>[\d:.]+))?",
    )
    text, values = " ".join(words), dict[str, str]()
    for pattern in patterns:
        if match := re.search(rf"(?<!\S){pattern}(?!\S)", text):
            values |= {name: value for name, value in match.groupdict().items() if value}
            text = text.replace(match[0], "", 1)
    if text.split():
        raise ValueError(f"the effect {text.split()[0]} of its sox command is not understood")
    return values


def _changed(found: Decoded, values: dict[str, str]) -> Decoded:
    part, rate = found.part, found.rate
    if "range" in values:
        values["start"], _, values["end"] = values["range"].partition(":")
    if "mapped" in values:
        values["channel"] = str(_whole(values["mapped"].rpartition(".")[2]) + 1)
    if "channel" in values and not part.channels:
        part = replace(part, channels=(max(_whole(values["channel"]), 1) - 1,))
    start, end, length = (_time(values[name]) if values.get(name) else None for name in ("start", "end", "length"))
    end = (start or 0) + length if length is not None else end
    part = replace(part, start=part.start + (start or 0), end=part.end if end is None else part.start + end)
    if "rate" in values and (rate := _whole(re.sub("k$", "000", values["rate"]))) not in RATES:
        raise ValueError(f"its command asks for a rate outside the limits of {RATES[0]} to {RATES[-1]} Hz")
    return Decoded(found.path, part, rate, found.mono or values.get("count") == "1")


def _whole(text: str) -> int:
    if not re.fullmatch(r"\d{1,6}", text):
        raise ValueError("a rate or channel in its command is not a whole number")
    return int(text)


def _time(text: str) -> float:
    if not _TIME.fullmatch(text):
        raise ValueError("a time in its command is not understood")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))
