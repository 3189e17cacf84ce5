# Stages and bake times that no rollout can have.
proxies:
  empty: {rollout: {stages: []}}
  only-all: {rollout: {stages: [100]}}
  falling: {rollout: {stages: [50, 10]}}
  many: {rollout: {stages: [1, 2, 3, 4, 5, 6]}}
  zero: {rollout: {stages: [0]}}
  signs: {rollout: {stages: [25%]}}
  single: {rollout: {stages: 25}}
  instant: {rollout: {stages: [25], bake: 0s}}
  no-unit: {rollout: {bake: 30}}
  misspelt: {rollout: {stage: [25]}}
