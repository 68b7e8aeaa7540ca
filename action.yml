name: chroma-lint
description: Fails a pull request whose tests can reach production's Chroma vector database.
branding:
  icon: shield
  color: green

inputs:
  paths:
    description: What to report on, one path a line. The analysis sees the whole project around it.
    default: .
  working-directory:
    description: Where to run the check.
    default: .
  select:
    description: Report only these rules.
    default: ""
  ignore:
    description: Don't report these rules.
    default: ""
  enable:
    description: Opt-in rules to turn on.
    default: ""
  all-code:
    description: Set to true to start from all the code, not only from the tests.
    default: "false"
  baseline:
    description: A baseline file, if it isn't the one in the settings.
    default: ""
  sarif-file:
    description: Where to write SARIF for code scanning. None is written if this is empty, or the check couldn't be done.
    default: ""
  python:
    description: The interpreter to install the checker with, 3.10 or later.
    default: python3

runs:
  using: composite
  steps:
    - name: Find the default branch's cache
      id: find
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        USE: ${{ github.job }} ${{ inputs.working-directory }} ${{ inputs.paths }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        TOKEN: ${{ github.token }}
      run: '"$PYTHON" -I "$GITHUB_ACTION_PATH/action/cache.py" find'

    - name: Restore the cache
      if: steps.find.outputs.key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/chroma-lint-cache
        key: ${{ steps.find.outputs.key }}

    - name: Verify the cache
      if: steps.find.outputs.key != ''
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        USE: ${{ github.job }} ${{ inputs.working-directory }} ${{ inputs.paths }}
        KEY: ${{ steps.find.outputs.key }}
      run: '"$PYTHON" -I "$GITHUB_ACTION_PATH/action/cache.py" verify'

    - name: Install chroma-lint
      id: install
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      # -I keeps the pull request's own venv.py or pip/ from being imported.
      run: |
        environment=$(mktemp -d "$RUNNER_TEMP/chroma-lint.XXXXXX")
        "$PYTHON" -I -m venv "$environment"
        bin=$environment/bin
        [[ -d $bin ]] || bin=$environment/Scripts
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "command=$bin/chroma-lint" >> "$GITHUB_OUTPUT"

    - name: Run chroma-lint
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ steps.install.outputs.command }}
        PATHS: ${{ inputs.paths }}
        SELECT: ${{ inputs.select }}
        IGNORE: ${{ inputs.ignore }}
        ENABLE: ${{ inputs.enable }}
        ALL_CODE: ${{ inputs.all-code }}
        BASELINE: ${{ inputs.baseline }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        CHROMA_LINT_CACHE_DIR: ${{ runner.temp }}/chroma-lint-cache
      run: |
        arguments=("--select=$SELECT" "--ignore=$IGNORE" "--enable=$ENABLE")
        case $ALL_CODE in
          true) arguments+=(--all-code) ;;
          false) ;;
          *) echo "::error::all-code must be true or false"; exit 2 ;;
        esac
        [[ -z $BASELINE ]] || arguments+=("--baseline=$BASELINE")
        arguments+=(--)
        while IFS= read -r path; do
          [[ -z $path ]] || arguments+=("$path")
        done <<< "$PATHS"

        status=0
        "$COMMAND" check --format=github "${arguments[@]}" || status=$?
        if [[ -n $SARIF_FILE && $status -le 1 ]]; then
          # The second run takes its answer from the cache.
          "$COMMAND" check --format=sarif "${arguments[@]}" > "$RUNNER_TEMP/chroma-lint.sarif" || (($? == 1))
          mkdir -p -- "$(dirname -- "$SARIF_FILE")"
          mv -- "$RUNNER_TEMP/chroma-lint.sarif" "$SARIF_FILE"
        fi
        exit "$status"

    - name: Name the new cache
      id: seal
      if: >-
        !cancelled() && github.event_name == 'push'
        && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        USE: ${{ github.job }} ${{ inputs.working-directory }} ${{ inputs.paths }}
        KEY: ${{ steps.find.outputs.key }}
      run: '"$PYTHON" -I "$GITHUB_ACTION_PATH/action/cache.py" seal'

    - name: Save the cache
      if: ${{ !cancelled() && steps.seal.outputs.key != '' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/chroma-lint-cache
        key: ${{ steps.seal.outputs.key }}
