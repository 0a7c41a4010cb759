# labhand finds each answer by its label, so keep the labels and their order.
name: Get a task done
description: An agent does the work, a critic checks it against what you asked, and a pull request comes back.
labels: [labhand]
body:
  - type: textarea
    id: prose
    attributes:
      label: What should be done?
      description: Say what you want, how you will know it is done, and what must not be touched.
      placeholder: Make train.py resume from its last checkpoint. A resumed run must reach the same loss.
    validations:
      required: true
  - type: input
    id: checks
    attributes:
      label: Command that must pass
      description: Optional. The work is not accepted while this fails.
      placeholder: pytest -q
  - type: input
    id: usd
    attributes:
      label: Budget in dollars
      description: The most that the agents may spend on their model.
      value: "20"
    validations:
      required: true
  - type: textarea
    id: more
    attributes:
      label: More settings
      description: Any other keys of a brief, as YAML. Most campaigns need none.
      placeholder: |
        budget: {gpu_hours: 4}
        protect: [tests/]
      render: yaml
