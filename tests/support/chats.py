"""One turn in every chat format: thinking, "One moment.", a call of `cancel` and its result, then "Cancelled."."""

ASK = "Cancel booking B2."
ARGUMENTS, RESULT = {"booking": "B2"}, {"state": "off"}
ARGUMENT_TEXT, RESULT_TEXT = '{"booking": "B2"}', '{"state": "off"}'
USER = {"role": "user", "content": ASK}
LAST = {"role": "assistant", "content": "Cancelled."}
FUNCTION = {"name": "cancel", "arguments": ARGUMENT_TEXT}
TOOL_CALLS = [{"id": "k", "type": "function", "function": FUNCTION}]
TOOL = {"role": "tool", "tool_call_id": "k", "content": RESULT_TEXT}


def text(words, kind="text"):
    return {"type": kind, "text": words}


def says(*parts):
    return {"role": "assistant", "content": list(parts)}


def calling(**keys):
    return {"role": "assistant", "content": "One moment.", "reasoning_content": "Private.", **keys}


def langchain(wrap):
    blocks = [text("One moment."), {"type": "tool_use", "id": "k", "name": "cancel", "input": {}}]
    calls = [{"id": "k", "name": "cancel", "args": ARGUMENTS}]
    return [
        wrap("human", "HumanMessage", content=ASK),
        wrap("ai", "AIMessageChunk", content=blocks, tool_calls=calls, additional_kwargs={"tool_calls": TOOL_CALLS}),
        wrap("tool", "ToolMessage", content=RESULT_TEXT, tool_call_id="k", id="m3", status="success"),
        wrap("ai", "AIMessage", content="Cancelled.", tool_calls=[], invalid_tool_calls=[]),
    ]


def anthropic_server(call, result):
    used = {"type": call, "id": "k", "name": "cancel", "input": ARGUMENTS}
    got = {"type": result, "tool_use_id": "k", "content": [text(RESULT_TEXT)]}
    return [USER, says(text("One "), text("moment."), used, got, text("Cancelled."))]


def gemini(call, response, **nulls):
    return [
        {"role": "user", "parts": [{"text": ASK, **nulls}]},
        {"role": "model", "parts": [{"text": "Private.", "thought": True}, {"text": "One moment.", **nulls}]},
        {"role": "model", "parts": [{call: {"name": "cancel", "args": ARGUMENTS}, "thoughtSignature": "eA=="}]},
        {"role": "user", "parts": [{response: {"name": "cancel", "response": RESULT}}]},
        {"role": "model", "parts": [{"text": "Cancelled."}]},
    ]


def ui_message(call):
    parts = [{"type": "step-start"}, text("Private.", "reasoning"), text("One moment."), call, text("Cancelled.")]
    return [{"role": "user", "parts": [text(ASK)]}, {"role": "assistant", "parts": parts}]


def pydantic_ai(kind, *parts):
    return {"kind": kind, "parts": [{"part_kind": name, **fields} for name, fields in parts]}


UI_CALL = {"toolCallId": "k", "state": "output-available", "input": ARGUMENTS, "output": RESULT}
CHATS = {
    "chat completions": [
        {"role": "developer", "content": "Private."},
        USER,
        calling(tool_calls=TOOL_CALLS),
        TOOL,
        LAST,
    ],
    "function_call": [
        USER,
        calling(function_call=FUNCTION),
        {"role": "function", "name": "cancel", "content": RESULT_TEXT},
        LAST,
    ],
    "custom call": [
        USER,
        calling(tool_calls=[{"id": "k", "type": "custom", "custom": {"name": "cancel", "input": ARGUMENT_TEXT}}]),
        TOOL,
        LAST,
    ],
    "additional_kwargs": [USER, calling(additional_kwargs={"tool_calls": TOOL_CALLS}), TOOL, LAST],
    "other letter case": [
        USER | {"role": "User"},
        calling(toolCalls=TOOL_CALLS, role="Assistant"),
        TOOL,
        LAST | {"role": "AI"},
    ],
    "responses": [
        {"type": "message", "role": "user", "content": [text(ASK, "input_text")]},
        {"type": "reasoning", "id": "r", "summary": [], "content": [text("Private.", "reasoning_text")]},
        {"type": "message", "status": "completed", **says(text("One moment.", "output_text"))},
        {"type": "function_call", "id": "fc_1", "call_id": "k", **FUNCTION},
        {"type": "function_call_output", "call_id": "k", "output": RESULT_TEXT},
        says(text("Cancelled.", "output_text")),
    ],
    "responses mcp": [
        USER,
        {"type": "mcp_list_tools", "id": "l", "server_label": "desk", "tools": [{"name": "cancel"}]},
        calling(),
        {"type": "mcp_call", "id": "k", "server_label": "desk", "output": RESULT_TEXT, "error": None, **FUNCTION},
        LAST,
    ],
    "anthropic": [
        USER,
        says(
            {"type": "thinking", "thinking": "Private.", "signature": "eA"},
            text("One moment."),
            {"type": "tool_use", "id": "k", "name": "cancel", "input": ARGUMENTS},
        ),
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "k", "content": RESULT_TEXT}]},
        LAST,
    ],
    "anthropic mcp": anthropic_server("mcp_tool_use", "mcp_tool_result"),
    "anthropic server tool": anthropic_server("server_tool_use", "web_fetch_tool_result"),
    "converse": [
        {"role": "user", "content": [{"text": ASK}, {"cachePoint": {"type": "default"}}]},
        says(
            {"reasoningContent": {"reasoningText": {"text": "Private."}}},
            {"text": "One moment."},
            {"toolUse": {"toolUseId": "k", "name": "cancel", "input": ARGUMENTS}},
        ),
        {"role": "user", "content": [{"toolResult": {"toolUseId": "k", "content": [{"json": RESULT}]}}]},
        says({"citationsContent": {"content": [{"text": "Cancelled."}], "citations": []}}),
    ],
    "gemini": gemini("functionCall", "functionResponse"),
    "gemini sdk": gemini("function_call", "function_response", inline_data=None, thought=None),
    "langchain": langchain(lambda kind, _, **fields: {"type": kind, **fields}),
    "langchain to_dict": langchain(lambda kind, _, **fields: {"type": kind, "data": fields}),
    "langchain dumpd": langchain(
        lambda _, name, **fields: {"lc": 1, "type": "constructor", "id": [name], "kwargs": fields}
    ),
    "pydantic-ai": [
        pydantic_ai("request", ("system-prompt", {"content": "Private."}), ("user-prompt", {"content": [ASK]})),
        pydantic_ai(
            "response",
            ("thinking", {"content": "Private."}),
            ("text", {"content": "One moment."}),
            ("tool-call", {"tool_name": "cancel", "args": ARGUMENT_TEXT, "tool_call_id": "k", "id": "fc_1"}),
        ),
        pydantic_ai("request", ("tool-return", {"tool_name": "cancel", "content": RESULT, "tool_call_id": "k"})),
        pydantic_ai("response", ("text", {"content": "Cancelled."})),
    ],
    "vercel": [
        USER,
        says(text("One moment."), {"type": "tool-call", "toolCallId": "k", "toolName": "cancel", "input": ARGUMENTS}),
        {
            "role": "tool",
            "content": [{"type": "tool-result", "toolCallId": "k", "output": {"type": "json", "value": RESULT}}],
        },
        LAST,
    ],
    "vercel ui": ui_message({"type": "tool-cancel", **UI_CALL}),
    "vercel ui dynamic": ui_message({"type": "dynamic-tool", "toolName": "cancel", **UI_CALL}),
    "vercel ui 4": ui_message(
        {"type": "tool-invocation", "toolInvocation": {"toolName": "cancel", "args": ARGUMENTS, "result": RESULT}}
    ),
}
REPLY = {
    "text": "One moment.\n\nCancelled.",
    "actions": [{"name": "cancel", "arguments": ARGUMENTS, "result": RESULT}],
    "action_places": [1],
}
