# A sensitivity study: which settings, if any, give the model sizes in Tables 3 and 4 of Martinez
# et al. (2011)? Each fit reports its size under every criterion and grid. See docs/sensitivity.md.
name: sensitivity
seed: 2011

design:
  replicates: 60
  factors:
    effects:    {levels: [3, 5, 7, 10]}
    odds_ratio: {levels: [1.1, 1.15, 1.25, 1.5]}

generator: {use: dose.papers.readings.cohort}

# `_once` fits the first stage once, on all rows. BIC uses no folds, so it is the same there.
methods:
  lasso:
    use: dose.papers.readings.model_sizes
    options: {penalty: lasso, bic: true}
  adaptive_lasso:
    use: dose.papers.readings.model_sizes
    options: {penalty: adaptive_lasso}
  adaptive_lasso_once:
    use: dose.papers.readings.model_sizes
    options: {penalty: adaptive_lasso, refit_weights: false}
  scad_one_step:
    use: dose.papers.readings.model_sizes
    options: {penalty: scad_one_step, bic: true}
  scad_one_step_once:
    use: dose.papers.readings.model_sizes
    options: {penalty: scad_one_step, refit_weights: false}
  scad:
    use: dose.papers.readings.model_sizes
    options: {penalty: scad, bic: true}

metrics:
  - use: dose.papers.readings.selected
    name: size by deviance
    options: {criterion: deviance, grid: default}
    better: lower
  - use: dose.papers.readings.selected
    name: size by misclassification
    options: {criterion: misclassification, grid: default}
    better: lower
