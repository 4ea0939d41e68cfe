# One seeded comparison, split over four machines and merged. To use it in another
# repository, replace ./ci/action with racewindow/racewindow/ci/action@main.
name: shards
on:
  workflow_call:
    inputs:
      scenario: {type: string, required: true}
      before: {type: string, default: ""}
      trials: {type: string, default: "4000"}
      require: {type: string, default: ""}

jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: ./ci/action
        with:
          scenario: ${{ inputs.scenario }}
          before: ${{ inputs.before }}
          trials: ${{ inputs.trials }}
          seed: ${{ github.run_id }}
          shard: ${{ matrix.index }}/${{ strategy.job-total }}
          artifact: racewindow-shard-${{ matrix.index }}

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v7
        with:
          pattern: racewindow-shard-*
          path: ${{ runner.temp }}/shards
      - uses: ./ci/action
        with:
          scenario: ${{ inputs.scenario }}
          merge: ${{ runner.temp }}/shards
          require: ${{ inputs.require }}
