"""Stored steps: JSON lines, as a header, records, and a closing summary.

A file counts only if it ends with its summary.
"""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from dose.errors import InputError

FORMAT = 2
_SUMMARY_START = b'\n{"summary":'
_MAX_SUMMARY_BYTES = 1 << 15

Status = Literal["ok", "error", "timeout", "invalid", "crashed", "killed"]
Kind = TypeVar("Kind", bound=msgspec.Struct)


class Scenario(msgspec.Struct, gc=False):
    """A record of a design: some consecutive replicates at one setting of the factors."""

    id: str
    sim: int  # the number of the first
    wave: int
    point: int
    replicates: tuple[int, int]  # a range
    factors: dict[str, Any]
    unit: dict[str, float]  # each ranged factor's place in [0, 1]
    site: str  # names the hypercube's point, if there is one
    adaptive: bool = False

    @property
    def sims(self) -> range:
        return range(self.sim, self.sim + self.replicates[1] - self.replicates[0])

    def sim_of(self, replicate: int) -> int:
        return self.sim + replicate - self.replicates[0]


class Record(msgspec.Struct, omit_defaults=True, gc=False):
    """Work on one simulation, which is known by its scenario and replicate, not by its number."""

    scenario: str
    replicate: int
    seconds: float  # inside the part
    warnings: str = ""


class Drawn(Record):
    source: str = ""  # shared by scenarios that differ only in the methods' factors
    truth: dict[str, Any] = msgspec.field(default_factory=dict)
    fingerprint: list[float] | None = None


class Fitted(Record):
    result: dict[str, Any] = msgspec.field(default_factory=dict)
    drawing_seconds: float = 0.0
    status: Status = "ok"
    message: str = ""
    kills: int = 0


class Scored(msgspec.Struct):
    """One method's part of the results table, for a batch."""

    method: str
    columns: dict[str, Any]


class Summary(msgspec.Struct, omit_defaults=True):
    hash: str = ""  # of the records
    simulations: int = 0
    failed: int = 0
    seconds_each: float = 0.0
    peak_mb: float = 0.0
    made_from: str = ""  # the digest of the hashes of the steps that were scored
    versions: dict[str, str] = msgspec.field(default_factory=dict)


class Header(msgspec.Struct):
    format: int
    scenarios: list[str] = msgspec.field(default_factory=list)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A scratch path that becomes `path` only once it is whole."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def encode(records: Sequence[Any]) -> bytes:
    return msgspec.json.Encoder().encode_lines(records)


def write_step(
    path: str | Path, records: Sequence[Any], summary: Summary, scenarios: Sequence[str] = ()
) -> None:
    content = encode(records)
    summary.hash = hashlib.sha256(content).hexdigest()[:16]
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(encode([Header(FORMAT, list(scenarios))]))
        file.write(content)
        file.write(encode([{"summary": summary}]))
        file.flush()
        os.fsync(file.fileno())


def read_summary(path: str | Path) -> Summary | None:
    """None if the file is absent or cut short."""
    try:
        with Path(path).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _MAX_SUMMARY_BYTES))
            tail = file.read()
        return decode_summary(tail[tail.rindex(_SUMMARY_START) :])
    except (FileNotFoundError, ValueError):
        return None


def decode_summary(line: bytes) -> Summary:
    return msgspec.json.decode(line, type=dict[Literal["summary"], Summary])["summary"]


def made_from(summaries: Sequence[Summary]) -> str:
    return hashlib.sha256(" ".join(each.hash for each in summaries).encode()).hexdigest()[:16]


def merge_versions(*listings: dict[str, str]) -> dict[str, str]:
    """Several versions of one package are all listed."""
    found = defaultdict(set)
    for listing in listings:
        for name, versions in listing.items():
            found[name].update(versions.split(", "))
    return {name: ", ".join(sorted(versions)) for name, versions in found.items()}


def read_step(path: str | Path, kind: type[Kind]) -> list[Kind]:
    return msgspec.json.Decoder(kind).decode_lines(_body(path))


def read_records(path: str | Path) -> list[dict[str, Any]]:
    """The records of any stored step, of any format, as plain mappings."""
    return [json.loads(line) for line in _body(path).splitlines()]


def _body(path: str | Path) -> bytes:
    if read_summary(path) is None:
        raise InputError(f"{path} is missing or cut short. Run the study again.")
    content = Path(path).read_bytes()
    start = content.index(b"\n") + 1
    if (stored := json.loads(content[:start])["format"]) > FORMAT:
        raise InputError(f"{path} has format {stored}. Upgrade DOSE to read it.")
    return content[start : content.rindex(_SUMMARY_START) + 1]
