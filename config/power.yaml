# The least size of each group at which two tests have a power of 0.8.
name: power
design:
  simulations: [30, {adaptive: 30, aim: sample size}, {adaptive: 60, aim: sample size}]
  replicates: 40
  factors:
    n: {range: [5, 300], integer: true, log: true}
    difference: {levels: [0.5, 0.8]}
generator: examples/power.py:equal_groups
methods:
  Student: examples/two_samples.py:student
  rank-sum: examples/two_samples.py:rank_sum
thresholds:
  sample size: {factor: n, measure: power, reaches: 0.8}
