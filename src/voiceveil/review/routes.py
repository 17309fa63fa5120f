"""What each of the page's requests does."""

import json
import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, BinaryIO

from voiceveil.errors import cause_of
from voiceveil.review import views
from voiceveil.review.actions import Action, Asked
from voiceveil.review.chores import Chores
from voiceveil.review.desk import Desk
from voiceveil.review.previews import Previews, before
from voiceveil.review.studio import Studio
from voiceveil.settings import CATEGORIES

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_PAGE = {own.name: own for own in (files(__package__) / "page").iterdir()}
_MOST_BYTES = 100_000  # of a request that is no recording

Reply = tuple[str, bytes]  # with its type


def as_json(value: Any) -> Reply:
    return "application/json", json.dumps(value, separators=(",", ":")).encode()


class Routes:
    """A request that makes no sense raises LookupError, TypeError or ValueError."""

    def __init__(self, desk: Desk) -> None:
        self._desk, self._studio, self._chores = desk, Studio(desk), Chores(desk)

    def close(self) -> None:
        self._chores.close()
        self._studio.close()

    def get(self, path: str, query: Mapping[str, str]) -> Reply | None:
        """None if there is no such thing."""
        desk, studio = self._desk, self._studio
        if (name := path or "page.html") in _PAGE:
            return f"{_TYPES[name.rpartition('.')[2]]}; charset=utf-8", _PAGE[name].read_bytes()
        match path.split("/"):
            case ["recordings"]:
                listed = views.recordings(desk, query.get("wanted", ""), int(query.get("first", 0)))
                return as_json(listed | {"kinds": CATEGORIES})
            case ["recordings", content]:
                found = views.transcript(desk, studio, content)
                studio.open(content)
                return as_json(found)
            case ["recordings", content, "levels"]:
                return "application/octet-stream", studio.levels(content) or b""
            case ["recordings", content, "before"]:
                return "audio/wav", before(desk.origin(content), float(query["start"]), float(query["end"]))
            case ["recordings", content, "after"]:
                with studio.first:
                    previews = Previews(desk, studio, content, query.get("preset", ""))
                    return "audio/wav", previews.after(float(query["start"]), float(query["end"]))
            case ["status"]:
                return as_json(self._chores.state | self._watched(query.get("recording", "")))
            case ["render"]:
                return as_json(self._chores.outlook())
        return None

    def _watched(self, content: str) -> dict[str, Any]:
        if not re.fullmatch("[0-9a-f]{16}", content):
            return {}
        found = dict[str, Any]()
        try:
            found["version"] = self._desk.sheet(content).version
            found["heard"] = self._studio.progress(content)
        except Exception as error:
            found["fault"] = cause_of(error)
        return found

    def post(self, path: str, query: Mapping[str, str], body: BinaryIO, size: int) -> Reply | None:
        desk, studio = self._desk, self._studio
        if path == "drop":
            self._chores.drop(query["name"], body, size)
            return as_json({})
        if not 0 <= size <= _MOST_BYTES:
            raise ValueError
        given = json.loads(body.read(size))
        match path.split("/"):
            case ["recordings", content, "edit"]:
                with desk.lock:
                    key, told = Action(desk, studio, content, Asked(**given))()
                    return as_json({"undo": key, "told": told, "transcript": views.transcript(desk, studio, content)})
            case ["recordings", content, "checked"] if content in desk.paths():
                with desk.ledger() as ledger:
                    ledger.put("checked", "", {content: bool(given["checked"])})
            case ["undo"]:
                return as_json({"undo": desk.undo(given["undo"])})
            case ["render"]:
                self._chores.render(str(given.get("output", "")), given.get("preset"))
            case ["stop"]:
                self._chores.stop()
            case _:
                return None
        return as_json({})
