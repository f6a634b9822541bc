"""The first files of a set for one's own agent."""

import json

_FAMILY = """\
  # The judge must be of another family than the model that writes the replies.
  # model: gpt-5.4-mini            # or `family: openai`; `family: none` if there is no LLM
"""

_AGENTS = {
    "http": """\
  http: http://127.0.0.1:8000/chat   # ${NAME} reads an environment variable
  # headers: {Authorization: "Bearer ${AGENT_TOKEN}"}
  # By default the body is {"message", "history", "context", "as_of", "conversation_id"}, and the
  # answer is read as {"text", "cards", "retrieved", "handoff", "requests", "actions"}. For any other API:
  # body: {question: "{{message}}", session: "{{conversation_id}}"}
  # mapping: {text: data.answer, retrieved: "data.sources[].id"}   # JMESPath
"""
    + _FAMILY,
    "openai": """\
  http: http://127.0.0.1:8000/v1/chat/completions
  protocol: openai
  # api_key: ${AGENT_TOKEN}
  # handoff_action: transfer_to_human   # the tool whose call means a handoff
"""
    + _FAMILY,
    "command": """\
  # It gets the request as JSON on standard input, and prints its reply as JSON. No shell is used.
  command: [node, agent.js]
"""
    + _FAMILY,
    "python": "  python: agent.py:answer\n" + _FAMILY,
    "llm": """\
  llm: gpt-5.4-mini                # its calls cost money, so every run needs --budget
  system_prompt: You answer a shop's customers, briefly and only with what you know.
  # knowledge: search              # lets it search the documents in knowledge/
""",
    "replay": "  replay: replies.jsonl            # one recorded reply a line, or a spreadsheet\n" + _FAMILY,
}

_CASES = """\
# Replace these with what your customers really ask. A spreadsheet works too: cases.csv or cases.xlsx.
- id: where-is-my-order
  message: Where is my order?
  tags: {intent: order_status}
  expect:
    text: [order number]           # must be in the reply
    forbidden: [has been delivered]
    max_words: 80

- id: wants-a-person
  message: I'd like to talk to a person.
  tags: {intent: handoff}
  expect:
    answer: The agent offers to pass the customer to a person.   # the reference, for the judge
    language: en
"""

_PYTHON = '''\
def answer(request: dict) -> dict:
    """Call your agent here, with request["message"] and request["history"].

    Return its text, or a dict with any of: text, cards, retrieved, handoff, requests, actions.
    """
    raise NotImplementedError("call your agent in agent.py")
'''

_JAVASCRIPT = """\
const request = JSON.parse(require("node:fs").readFileSync(0, "utf8"));

// Call your agent here, with request.message and request.history, and print its reply:
// console.log(JSON.stringify({ text: "..." }));
console.error("call your agent in agent.js");
process.exit(1);
"""

_REPLIES = """\
{"case": "where-is-my-order", "text": "I can look that up. What is your order number?"}
{"case": "wants-a-person", "text": "Of course. I am passing you to a colleague now.", "handoff": true}
"""

_OWN_FILES = {
    "python": {"agent.py": _PYTHON},
    "command": {"agent.js": _JAVASCRIPT},
    "replay": {"replies.jsonl": _REPLIES},
}


def starter_files(agent: str, name: str) -> dict[str, str]:
    settings = f"name: {json.dumps(name, ensure_ascii=False)}\nversion: 1\nagent:\n{_AGENTS[agent]}"
    return {"set.yaml": settings, "cases.yaml": _CASES, **_OWN_FILES.get(agent, {})}


def agent_place(agent: str) -> str:
    """What the user has to fill in, and where."""
    file = next(iter(_OWN_FILES.get(agent, ["set.yaml"])))
    return f"{'replies' if agent == 'replay' else 'agent'} in {file}"
