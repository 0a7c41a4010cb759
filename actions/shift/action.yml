name: labhand shift
description: Coordinates one cluster's campaigns, with the labhand that labhand.pin names.

inputs:
  cluster:
    description: The name of a file in clusters/.
    required: true
  for:
    description: How long to stay at most, before handing over to the next shift.
    default: 5h

runs:
  using: composite
  steps:
    - name: Coordinate
      shell: bash
      env:
        CLUSTER: ${{ inputs.cluster }}
        LENGTH: ${{ inputs.for }}
      # exec, because a cancelled job signals only the step's own process.
      run: |
        : "${LABHAND_APP_ID:?is not among the secrets of this repository. Run labhand lab init.}"
        labhand=$(bash "$GITHUB_ACTION_PATH/install.sh" "$RUNNER_TOOL_CACHE/labhand" <labhand.pin)
        exec "$labhand" serve --lab . --shift "$CLUSTER" --for "$LENGTH"
