name: racewindow
description: Audit the shutdown of a pull request, or compare it with its base.

inputs:
  scenario:
    description: The scenario file. By default racewindow.yaml; an audit takes whatever the checkout has, or any file or folder.
    default: ""
  audit:
    description: Audit the checkout instead of comparing it.
    default: "false"
  strict:
    description: Have an audit fail on advice too.
    default: "false"
  budget:
    description: The time for the trials, as in "5m".
    default: ""
  before:
    description: A git ref, a folder or image:NAME. By default, the code without the change.
    default: ""
  after:
    description: The same. By default, the checkout.
    default: ""
  trials:
    description: Trials for each side. By default, the scenario's.
    default: ""
  sweep:
    description: Sweep both sides instead of timing them.
    default: "false"
  require:
    description: Fail unless this is the change, as in "fixed".
    default: ""
  runtime:
    description: auto, docker or local.
    default: auto
  seed:
    description: The seed. By default random; with shard, 1.
    default: ""
  shard:
    description: Run only part I/N of the plan, and post no comment.
    default: ""
  merge:
    description: A folder of downloaded shards to report on, instead of running.
    default: ""
  post:
    description: On workflow_run, a folder with the downloaded run of a pull request, to comment on it instead of running.
    default: ""
  comment:
    description: Keep one comment on the pull request up to date.
    default: "true"
  token:
    description: "The token for the comment; it needs pull-requests: write."
    default: ${{ github.token }}
  artifact:
    description: The name to upload the run under. It must be unique in the workflow.
    default: racewindow

outputs:
  verdict:
    description: held, violated or inconclusive, for the after side.
    value: ${{ steps.compare.outputs.verdict }}
  change:
    description: fixed, regressed, narrowed, unchanged, clean or unproven.
    value: ${{ steps.compare.outputs.change }}
  headline:
    description: The verdict in one line.
    value: ${{ steps.compare.outputs.headline }}
  dir:
    description: The run's folder.
    value: ${{ steps.compare.outputs.dir }}

runs:
  using: composite
  steps:
    - name: Build racewindow
      id: build
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/build.sh"
    # These two are for a runner that has no Go since 1.21.
    - if: steps.build.outputs.done != 'true'
      uses: actions/setup-go@v7
      with:
        go-version: stable
        cache: false
    - name: Build racewindow, and put the job's Go first again
      id: build-again
      if: steps.build.outputs.done != 'true'
      shell: bash
      run: |
        bash "$GITHUB_ACTION_PATH/build.sh"
        [[ -z $OLD_GO ]] || dirname "$OLD_GO" >>"$GITHUB_PATH"
      env:
        OLD_GO: ${{ steps.build.outputs.old-go }}
    - name: Run
      id: compare
      shell: bash
      run: exec "$RUNNER_TEMP/racewindow-action"
      env:
        INPUT_SCENARIO: ${{ inputs.scenario }}
        INPUT_AUDIT: ${{ inputs.audit }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_BEFORE: ${{ inputs.before }}
        INPUT_AFTER: ${{ inputs.after }}
        INPUT_TRIALS: ${{ inputs.trials }}
        INPUT_SWEEP: ${{ inputs.sweep }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_RUNTIME: ${{ inputs.runtime }}
        INPUT_SEED: ${{ inputs.seed }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_POST: ${{ inputs.post }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_TOKEN: ${{ inputs.token }}
    - if: always() && steps.compare.outputs.dir != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.compare.outputs.dir }}
