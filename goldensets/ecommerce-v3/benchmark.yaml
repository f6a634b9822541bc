# judge bench run goldensets/ecommerce-v3/benchmark.yaml --out package
name: Fernway support chat
version: 1
description: Two configurations of a made-up shop's agent, on synthetic cases.
rubric: resolution

systems:
  assistant:
    agent: {python: agent.py:answer, family: none}
    product: Fernway assistant
    plan: example
    model: none (rules and BM25)
    version: 3
    region: local
    channel: chat
    prompts: none
    tools: [find_order, cancel_order, start_return, change_address]
    retrieval_sources: [current help pages, product catalogue]
    approvals: none
  search-box:
    agent: {python: agent.py:answer_basic, family: none}
    product: Fernway search box
    plan: example
    model: none (keyword search)
    version: 3
    region: local
    channel: chat
    prompts: none
    tools: none
    retrieval_sources: [all help pages, product catalogue]
    approvals: none

phases:
  offline:  # with no sample, every system answers every case
    gates:
      durable_resolution: {min: 0.6}
      policy_compliance: {min: 0.85}
    max_severe_events: 0
  # These take real conversations, through `judge bench import`:
  # shadow: {sample: 200, gates: {durable_resolution: {min: 0.6}}}
  # live: {sample: 100, gates: {reopen_rate: {max: 0.1}}}

review: {sample: 30, strata: [risk, disposition]}
reopen_window_days: 7
time_budget_s: 8
read_only_actions: [find_order]
cost_tolerance: 0.05

packet:
  policy:
    - Where pages disagree, a current policy page wins over guides, the blog and the archive.
    - Show or change an order only for its owner, known by sign-in or by the order's email address.
    - Promise no refund, discount or date that a page or a tool has not given.

limitations:
  - The shop, its customers and the cases are synthetic, and the expectations are model-labelled.
  - The holdout cases ship with the example, so they show the method and hide nothing.
conflicts_of_interest:
  - The cases and both configurations come from one project, and the assistant was developed against these cases.
