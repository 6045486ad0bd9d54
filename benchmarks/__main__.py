"""Run every benchmark. The quick mode takes minutes, and the full mode hours."""

from importlib import import_module

from benchmarks import options

BENCHMARKS = [
    "solver",
    "selection",
    "tables",
    "design",
    "surrogate",
    "adaptive",
    "overhead",
    "simdesign",
    "adviser",
]

parser = options.parser(__doc__)
parser.prog = "python -m benchmarks"
parser.add_argument("--only", choices=BENCHMARKS, action="append")
given = parser.parse_args()
for name in given.only or BENCHMARKS:
    print(f"\n== {name}", flush=True)
    import_module(f"benchmarks.{name}").main(given.full, given.seed)
