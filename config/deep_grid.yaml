# Does the elastic net lose to ridge only because glmnet's grid of penalties stops early?
name: deep_grid
seed: 2014
design:
  simulations: [1000]
  factors:
    n: {range: [100, 1000], integer: true}
    p: {range: [1001, 40000], integer: true}
    phi: {range: [0.005, 0.995]}
    eta: {range: [0.1, 10], midpoint: 1}
    rho: {range: [0.1, 0.9]}
generator: {use: toeplitz_blocks}
methods:
  ridge: {use: ridge}
  enet: {use: elastic_net}
  enet_deep: {use: elastic_net, options: {depth: 0.0001}}
metrics: [mse]
analysis: {bins: [10, 5], permutations: 999}
batch: 25
