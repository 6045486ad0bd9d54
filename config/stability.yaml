# Counterparts of Tables 1 to 4 and Figures 1 and 2 of Martinez et al. (2011).
# The data are a reconstruction: theirs are private. See docs/sensitivity.md.
kind: stability
name: stability
seed: 1

snps:
  n: 7667
  causal: [3, 12, 23]
  odds_ratio: 1.25
  allele_frequency: 0.3

methods: [lasso, adaptive_lasso, scad_one_step, scad]
folds: 10
repeats: 1000       # splits of one data set: Table 2 and the figures
simulations: 1000   # new data sets, split once each: Tables 3 and 4
