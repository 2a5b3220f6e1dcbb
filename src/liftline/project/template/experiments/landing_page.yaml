# yaml-language-server: $schema=../schemas/experiments.json
# Save as NAME.yaml, where NAME is the value in the clicks' `experiment` column.
start: 2026-03-01
window_days: 30      # how long after a user's first click a conversion counts
control: A
variants: [A, B]     # or, for a multivariate test, factors: {headline: [h1, h2], image: [i1, i2]}
# hypothesis: A shorter form brings more orders
# owner: growth
# tags: [landing]
# Once everyone gets one variant, add outcome: {variant: B, day: THE_FIRST_SUCH_DAY}
