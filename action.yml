name: LLVM compile-time gate
description: Fail a pull request that makes the compiler slower, and say which pass and function did it

inputs:
  args:
    description: More flags for tracker gate, as a shell would read them. Most settings belong in tracker.toml.
    default: ''
  working-directory:
    description: The folder that holds tracker.toml, inside a checkout with its whole history
    default: .
  cache-size:
    description: How much to keep between runs, ccache included. Two such caches should fit in the repository's quota.
    default: 4GB
  name:
    description: Tells the caches and reports of several gates in one repository apart
    default: tracker

outputs:
  result:
    description: passed, failed or undecided
    value: ${{ steps.gate.outputs.result }}
  comment:
    description: The path of the report as Markdown
    value: ${{ runner.temp }}/tracker-report/comment.md

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v7
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/tracker-cache
        key: ${{ inputs.name }}-${{ runner.arch }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}-${{ runner.arch }}-

    - id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_ARGS: ${{ inputs.args }}
        GATE_CACHE_SIZE: ${{ inputs.cache-size }}
        GATE_PUSHED_ONTO: ${{ github.event_name == 'push' && github.ref_name == github.event.repository.default_branch && github.event.before || '' }}
      run: '"$GITHUB_ACTION_PATH/scripts/ci-gate" "$RUNNER_TEMP/tracker-cache" "$RUNNER_TEMP/tracker-report"'

    # A failed gate has measured the baseline too, and the next push needs it.
    - if: always() && steps.gate.outputs.save == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/tracker-cache
        key: ${{ inputs.name }}-${{ runner.arch }}-${{ github.run_id }}-${{ github.run_attempt }}

    - if: always()
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}-report
        path: ${{ runner.temp }}/tracker-report
        if-no-files-found: ignore
