"""The results table: where simulating ends and analysing begins.

A row per simulation and method, with these columns:

    sim, wave, point      replicates of one scenario share `point`
    replicate
    adaptive              whether earlier results chose the point (only with an adaptive wave)
    <factor>              its value
    method
    status, message       `ok`, or why not
    warnings              the fit's distinct warnings, joined by " | "
    <metric>              NaN unless the status is `ok`
    estimate:<estimand>   and so `se:`, `df:`, `low:`, `high:`, `p_value:` and `truth:`, where known
    result:<name>         a result's other single values
    tuning:<name>         the tuning chosen, such as `tuning:lambda`
    at_edge, converged    nullable booleans
    model_size, true_size nullable integers
    seconds
    data:set              shared where only the methods' factors differ (Parquet only)
    unit:<factor>         a ranged factor's place on the design's unit scale (Parquet only)

Format 1 has no `replicate`, `warnings`, estimands or `result:` columns.

The Parquet file also holds an `About`, so it can be analysed with nothing else at hand.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field

from dose.design.factors import Factor
from dose.errors import InputError
from dose.settings import Section

FORMAT = 2
DATA_SET, ADAPTIVE = "data:set", "adaptive"
_METADATA_KEY = b"dose"


class About(Section):
    """What made a results table."""

    format: int = FORMAT
    name: str
    seed: int
    sampler: str
    factors: dict[str, Factor]
    methods: list[str]
    metrics: dict[str, Literal["lower", "higher"] | float]  # the better direction, or a target
    estimands: list[str] = Field(default_factory=list)
    planned_simulations: int  # more than the table holds when the results are partial
    settings: dict[str, Any]  # the study's design, generator, methods and folds
    code: dict[str, str]  # content hashes of the code and files behind the numbers
    versions: dict[str, str]  # of libraries; "1.0, 1.1" if results were made under both


@dataclass(frozen=True)
class Results:
    table: pd.DataFrame
    about: About

    @property
    def partial(self) -> bool:
        return self.table["sim"].nunique() < self.about.planned_simulations

    @property
    def adaptive(self) -> np.ndarray:
        """Of each row. Without an adaptive wave, a factor or a metric may have that name."""
        if ADAPTIVE not in self.table or ADAPTIVE in (*self.about.factors, *self.about.metrics):
            return np.zeros(len(self.table), bool)
        return self.table[ADAPTIVE].to_numpy(bool)


def write_results(results: Results, path: Path) -> None:
    table = pa.Table.from_pandas(results.table, preserve_index=False)
    metadata = {**table.schema.metadata, _METADATA_KEY: results.about.model_dump_json()}
    pq.write_table(table.replace_schema_metadata(metadata), path, compression="zstd")


def read_results(path: str | Path) -> Results:
    try:
        table = pq.read_table(path, use_threads=False)
        about = json.loads((table.schema.metadata or {})[_METADATA_KEY])
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Run the study first.") from None
    except (OSError, pa.ArrowException, KeyError):
        raise InputError(f"{path} is not a whole results.parquet written by DOSE.") from None
    if about["format"] > FORMAT:
        raise InputError(f"{path} has format {about['format']}. Upgrade DOSE to read it.")
    frame = table.to_pandas()
    del table
    pa.default_memory_pool().release_unused()  # or a large table would be held twice
    return Results(frame, About.model_validate(about))
