agent:
  replay: replies.jsonl
  family: none
rubric: ../rubric.yaml
judge:
  model: openai/till
  api_base: ${JUDGE_URL}
  family: till
  max_tokens: 300
  client: direct
name: shop
version: 1
as_of: '2026-09-09'
defaults:
  tags:
    intent: returns
  expect:
    evidence:
    - returns
