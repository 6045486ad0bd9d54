"""The extend step: a wave that depends on the results of the waves before it."""

from dose.analysis import precision
from dose.design.waves import Wave
from dose.run.settings import Extension
from dose.run.table import read_table_of
from dose.store.records import Summary, write_step


def main(extension: Extension, designs: list[str], scores: list[str], output: str) -> None:
    results, design = read_table_of(extension.table, designs, scores)
    if isinstance(extension.goal, Wave):
        from dose.analysis import adaptive  # a precision need not wait for the surrogate to load

        scenarios = adaptive.next_wave(results, extension.goal)
    else:
        scenarios = precision.next_wave(results, design, extension)
    write_step(output, scenarios, Summary(simulations=sum(len(each.sims) for each in scenarios)))
