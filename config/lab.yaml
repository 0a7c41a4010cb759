# A lab's settings. Copy this folder and change what you need; every key is optional.

# Who may start and steer campaigns: GitHub logins, and teams in quotes.
members: [ada, "@my-org/ml"]

# Who may /approve and /never. With neither admins nor grants, members start what they like.
admins: [grace]

# Standing permissions. A campaign that fits in one starts at once; any other waits for /approve.
grants:
  - {to: ["@my-org/ml"], cluster: hpc, gpu_hours: 200, usd: 100, expires: 2027-06-30}

# What no grant or approval allows.
never:
  - {gpu_type: h200}

# The most that may be held or spent in a period, and jobs at once.
ceilings:
  person: {gpu_hours: 500, slots: 8}
  lab: {gpu_hours: 2000, usd: 1000, slots: 24}
  period: 30d

# Agents' turns run where the coordinator does, and a login node is shared.
turns: {at_once: 4, cpus: 2, mem: 4GB}

# The repositories to watch. Left out: all that the App is installed on.
repositories: [my-org/protein-folding]

# The model behind each role: implementer, critic, or default for both.
agents:
  default:
    harness: builtin                      # or claude-code, codex, opencode, pi
    model: "openai:qwen3-coder"           # "openai:NAME" or "anthropic:NAME"
    base_url: http://localhost:8000/v1    # any server that speaks Chat Completions
    key_env: OPENAI_API_KEY               # the variable that holds the key, never the key itself
    price: {input: 0.30, output: 1.20}    # dollars for a million tokens
    turn_time: 30m                        # the longest that one turn may take
  critic:
    model: "anthropic:claude-sonnet-5-5"
    key_env: ANTHROPIC_API_KEY
    effort: high

# What a brief gets for each budget key that it leaves out.
budget:
  runs: 200
  gpu_hours: 48
  usd: $25
  deadline: 2d

# Where a brief runs when it names no cluster. Not needed when there is only one. A list is a pool.
cluster: hpc

# Cluster files from other repositories, each pinned to a commit. A file of the same name in clusters/ extends one.
# packs:
#   - {git: "https://github.com/my-university/labhand-clusters", ref: COMMIT, clusters: [hpc]}

# Tools, data sets and knowledge sources are in toolshed/, beside this file, and in that folder of a pinned repository.
# toolshed: {git: "https://github.com/my-org/toolshed", ref: COMMIT}

# The coordinator's variables that knowledge sources may take their credentials from.
# source_keys: [DOCS_TOKEN]

# Variables that the jobs of these projects get: owner/name, owner/*, or a brief's folder. Never the value itself.
secrets:
  WANDB_API_KEY:
    projects: [my-org/protein-folding]
    from: LAB_WANDB_KEY  # the coordinator's variable that holds it. Left out: the same name.

# Where runs go in Weights & Biases. Add base_url for a server of your own.
wandb: {entity: my-lab}

# How often GitHub is asked for news.
poll_interval: 5s

# Whether the record in a public repository holds the agents' transcripts.
transcripts_in_public: false
