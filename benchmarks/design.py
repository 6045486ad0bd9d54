"""The maximin Latin hypercube beside SciPy's optimised one and a random one."""

import time

from scipy.stats import qmc

from benchmarks import options
from dose.design import maximin_lhs, quality
from dose.design.latin import lhsmdu_lhs

SAMPLERS = {
    "dose maximin": maximin_lhs,
    "dose lhsmdu": lhsmdu_lhs,
    "scipy random": lambda n, d, seed: qmc.LatinHypercube(d, seed=seed).random(n),
    "scipy random-cd": lambda n, d, seed: qmc.LatinHypercube(
        d, optimization="random-cd", seed=seed
    ).random(n),
}


def main(full: bool, seed: int) -> None:
    print("Designs in 5 dimensions")
    print("points  sampler          CPU s  mindist  coverage  discrepancy  correlation")
    for n in (100, 10_000):
        for name, sample in SAMPLERS.items():
            if n > 100 and (name == "dose lhsmdu" or (name == "scipy random-cd" and not full)):
                continue
            start = time.process_time()
            points = sample(n, 5, seed)
            seconds = time.process_time() - start
            print(
                f"{n:6}  {name:15} {seconds:6.2f}  {quality.mindist(points):7.3f}  "
                f"{quality.coverage(points):8.3f}  {quality.discrepancy(points):11.1e}  "
                f"{quality.max_correlation(points):11.4f}"
            )


if __name__ == "__main__":
    main(**vars(options.parser(__doc__).parse_args()))
