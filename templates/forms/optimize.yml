# labhand finds each answer by its label, so keep the labels and their order.
name: Improve a metric
description: Agents try ideas on the cluster, and open a pull request with what held on fresh runs.
labels: [labhand]
body:
  - type: textarea
    id: prose
    attributes:
      label: What should be improved?
      description: Say what you want, why it matters, and what must not be touched.
      placeholder: Lower the validation loss. Keep the model's size and the data as they are.
    validations:
      required: true
  - type: input
    id: metric
    attributes:
      label: Metric
      description: The name of a number that your program writes to `results.json`.
      placeholder: val_loss
    validations:
      required: true
  - type: dropdown
    id: goal
    attributes:
      label: Goal
      options: [minimize, maximize]
    validations:
      required: true
  - type: input
    id: run
    attributes:
      label: Command
      description: What starts one run. labhand picks the seeds, and passes each in `LABHAND_SEED`.
      placeholder: python train.py --seed $LABHAND_SEED
    validations:
      required: true
  - type: input
    id: runs
    attributes:
      label: Budget in runs
      description: The most runs that the campaign may start.
      value: "100"
    validations:
      required: true
  - type: input
    id: gpu_hours
    attributes:
      label: Budget in GPU-hours
      description: Leave this empty if your program needs no GPU.
      placeholder: "24"
  - type: textarea
    id: more
    attributes:
      label: More settings
      description: Any other keys of a brief, as YAML. Most campaigns need none.
      placeholder: |
        resources: {gpu_type: a100, time: 30m}
        protect: [evaluate.py]
      render: yaml
