name: leak-arena
description: Runs a leak-arena verb, writes its report to the job summary, and produces SARIF

inputs:
  args:
    description: The verb and its flags, such as `audit --sql db/migrations --role app`. Quotes work, and nothing is expanded
    required: true
  sarif:
    description: The SARIF file to write
    default: leak-arena.sarif
  push:
    description: A leak-arena server to upload the report to
    default: ""
  key:
    description: The project's key for that server
    default: ""

outputs:
  sarif:
    description: The SARIF file
    value: ${{ inputs.sarif }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: echo "hash=$(find Cargo.* app docs public server sql style -type f -print0 | sort -z | xargs -0 cat | shasum | cut -c1-20)" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/leak-arena
        key: leak-arena-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path server --root "$RUNNER_TEMP/leak-arena"
    # Before the verb, since a job that finds a leak fails and would save nothing.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/leak-arena
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - id: run
      shell: bash
      env:
        PROGRAM: ${{ runner.temp }}/leak-arena/bin/leak-arena
        ARGS: ${{ inputs.args }}
        SARIF: ${{ inputs.sarif }}
        PUSH: ${{ inputs.push }}
        LEAK_ARENA_KEY: ${{ inputs.key }}
      run: |
        split=$(xargs printf '%s\n' <<< "$ARGS")
        words=()
        while IFS= read -r word; do words+=("$word"); done <<< "$split"
        exec "$PROGRAM" "${words[@]}" --summary "$GITHUB_STEP_SUMMARY" --sarif "$SARIF" ${PUSH:+--push "$PUSH"}
