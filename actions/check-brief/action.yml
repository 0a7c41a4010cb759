name: labhand check-brief
description: Checks the briefs in a checkout, and marks each problem at its line. It runs none of the project's code.

inputs:
  briefs:
    description: Glob patterns, one to a line.
    default: |
      BRIEF.md
      briefs/*.md
  python:
    description: A Python that has labhand already. By default, the labhand that this action came with is installed.
    default: ""

runs:
  using: composite
  steps:
    - name: Check briefs
      shell: bash
      env:
        BRIEFS: ${{ inputs.briefs }}
        PYTHON: ${{ inputs.python }}
      # -I, so that no file of the pull request is imported in a library's place.
      run: |
        if [ -z "$PYTHON" ]; then
          python3 -I -m venv "$RUNNER_TEMP/labhand"
          PYTHON="$RUNNER_TEMP/labhand/bin/python"
          source=$(realpath "$GITHUB_ACTION_PATH/../..")
          "$PYTHON" -I -m pip install --quiet --no-compile --constraint "$source/constraints.txt" "$source"
        fi
        "$PYTHON" -I -m labhand.setup.annotations "$BRIEFS"
