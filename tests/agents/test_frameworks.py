"""The real frameworks, with a model on loopback. Importing one takes seconds, so one run puts many cases to it."""

import json
import re
from textwrap import dedent

import pytest

from tests.support.provider import Provider
from tests.support.shop import REPOSITORY, Shop

# 1,000 tokens in, 400 of them cached, and 100 out.
USD_PER_CALL = {"small": 0.00116, "large": 0.0116}
PRICES = """
[prices."openai/small"]
input_per_million = 1
cached_input_per_million = 0.15
output_per_million = 5
[prices.large]
input_per_million = 10
cached_input_per_million = 1.5
output_per_million = 50
"""
TOOLS = '''
from pydantic import BaseModel

class Answer(BaseModel):
    text: str
    requests: list[str]

def search_help(query: str):
    """Searches the help pages."""
    return [{"id": "returns", "text": "Returns take 30 days."}]

def refund(order: int):
    """Refunds an order."""
    return {"refunded": True, "order": order}
'''
# Each has the how-to's agent, and an `other` function whose request's context says what to do.
SUPPORT = {
    "pydantic-ai": """
        from pydantic_ai import Agent, DeferredToolRequests, ModelRetry, RunContext, Tool, ToolReturn

        agent = Agent("openai-chat:small", instructions="Be kind.", tools=[search_help, refund])
        carried = []

        async def expert(ctx: RunContext):
            return (await Agent("openai-chat:large").run("Hi", usage=ctx.usage)).output

        async def other(request):
            how, message = request["context"]["how"], request["message"]
            if how == "structured":
                return await agent.run(message, output_type=Answer)
            if how == "streamed":
                async with agent.run_stream(message) as result:
                    await result.get_output()
                return result
            if how == "paused":
                careful = Agent("openai-chat:small", tools=[Tool(refund, requires_approval=True)])
                return await careful.run(message, output_type=[str, DeferredToolRequests])
            if how == "nested":
                return await Agent("openai-chat:small", tools=[expert]).run(message)
            if how == "responses":
                return await agent.run(message, model="openai-responses:small")
            if how == "second model":
                return await agent.run(message, model="openai-chat:large")
            if how == "interjected":
                noisy = Tool(lambda order: ToolReturn("done", content="Here is the receipt."), name="refund")
                return await Agent("openai-chat:small", tools=[noisy]).run(message)
            if how == "beside":
                return {"messages": await agent.run(message), "cards": [{"type": "order"}]}
            if how == "carried":
                carried.append(await agent.run(message, conversation=carried[-1].conversation if carried else None))
                return carried[-1]
            if how == "redrafted":
                strict = Agent("openai-chat:small")

                @strict.output_validator
                def shout(ctx: RunContext, text: str):
                    if not ctx.retry:
                        raise ModelRetry("Again.")
                    return text.upper()

                return await strict.run(message)
            return agent
    """,
    "The OpenAI Agents SDK": """
        from agents import Agent, OpenAIResponsesModel, Runner, function_tool
        from agents import set_default_openai_api, set_trace_processors, set_tracing_disabled
        from openai import AsyncOpenAI

        set_default_openai_api("chat_completions")
        set_trace_processors([])
        set_tracing_disabled(False)
        agent = Agent("support", model="small", tools=[function_tool(search_help), function_tool(refund)])
        billing = Agent("billing", model="large")

        async def other(request):
            how, message = request["context"]["how"], request["message"]
            if how == "streamed":
                return Runner.run_streamed(agent, message)
            if how == "beside":
                return {"messages": await Runner.run(agent, message), "cards": [{"type": "order"}]}
            changes = {
                "structured": {"output_type": Answer},
                "paused": {"tools": [function_tool(refund, needs_approval=True)]},
                "nested": {"tools": [billing.as_tool("expert", "Knows more.")]},
                "second model": {"model": "large"},
                "responses": {"model": OpenAIResponsesModel("small", AsyncOpenAI())},
                "handed over": {"handoffs": [billing]},
                "tool's value": {"tool_use_behavior": "stop_on_first_tool"},
            }
            return await Runner.run(agent.clone(**changes[how]), message) if how in changes else agent
    """,
    "LangGraph": """
        import threading
        from langchain.agents import create_agent
        from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
        from langchain_core.messages import HumanMessage
        from langchain_core.documents import Document
        from langchain_core.runnables import RunnableLambda
        from langchain_core.tools import StructuredTool, create_retriever_tool
        from langchain_openai import ChatOpenAI
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.types import interrupt

        def build(tools=(search_help, refund), model="small", **more):
            return create_agent(ChatOpenAI(model=model, stream_usage=True), list(tools), **more)

        graph = build(checkpointer=InMemorySaver())

        async def other(request):
            how, asked = request["context"]["how"], {"messages": [request["message"]]}
            if how in ("structured", "native"):
                strategy = ToolStrategy if how == "structured" else ProviderStrategy
                return await build(response_format=strategy(Answer)).ainvoke(asked)
            if how == "streamed":
                return [state async for state in build().astream(asked, stream_mode="values")][-1]
            if how == "paused":
                ask = StructuredTool.from_function(lambda order: interrupt("refund?"), name="refund", description="-")
                return build([ask], checkpointer=InMemorySaver()).invoke(asked, {"configurable": {"thread_id": "1"}})
            if how == "second model":
                return ChatOpenAI(model="large").invoke(request["message"])
            if how == "interjected":
                *steps, last = build().invoke(asked)["messages"]
                return [*steps, HumanMessage("Be brief."), last]
            if how == "beside":
                return build().invoke(asked) | {"cards": [{"type": "order"}], "lock": threading.Lock()}
            if how == "carried":
                return build().invoke({"messages": request["transcript"]})
            if how == "responses":
                return create_agent(ChatOpenAI(model="small", use_responses_api=True), [refund]).invoke(asked)
            if how == "retriever":
                pages = RunnableLambda(lambda query: [Document("30 days.", metadata={"source": "returns"})])
                tool = create_retriever_tool(pages, "search_help", "-", response_format="content_and_artifact")
                return build([tool]).invoke(asked)
            if how == "v2":
                return build().invoke(asked, version="v2")
            return build().stream(asked)
    """,
}
PYDANTIC_AI, AGENTS_SDK, LANGGRAPH = SUPPORT
CALLS = {
    "Search": ("search_help", {"query": "returns"}),
    "Refund": ("refund", {"order": 7}),
    "Garble": ("refund", {"order": "seven"}),
    "Consult": ("expert", {"input": "Hi"}),
    "Transfer": ("transfer_to_billing", {}),
}
STRUCTURED = {"text": "Which order?", "requests": ["order_number"]}
HISTORY = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Welcome!"}]
CASES = {
    "search": {"message": "Search", "expect": {"max_cost_usd": 0.002, "max_total_tokens": 2200}},
    "turns": {"history": HISTORY, "turns": [{"message": "Refund"}, {"message": "Recall"}]},
    "garbled": {"message": "Garble"},
    "uncounted": {"message": "Uncounted", "expect": {"max_cost_usd": 1}},
    "cut": {"message": "Cut", "expect": {"max_words": 99}},
    "carried": {"turns": [{"message": "Refund"}, {"message": "Hi"}], "context": {"how": "carried"}},
    **{
        how: {"message": message, "context": {"how": how}}
        for message, hows in {
            "Refund": ("structured", "native", "streamed", "paused", "interjected", "beside", "v2", "tool's value"),
            "Hi": ("second model", "redrafted", "no result"),
            "Refund, please": ("responses",),
            "Search": ("retriever",),
            "Consult": ("nested",),
            "Transfer": ("handed over",),
        }.items()
        for how in hows
    },
}


def model(seen):
    """Calls the tool that the customer's word stands for, and then answers."""
    if "input" in seen.body:
        return lambda handler: handler.send_json(200, refund_in_the_responses_api(seen))
    messages, tools = seen.body["messages"], {tool["function"]["name"] for tool in seen.body.get("tools") or ()}
    asked = [one["content"] for one in messages if one["role"] == "user"][-1]
    text, call = "Done.", None
    if asked in CALLS and messages[-1]["role"] == "user":
        text, call = "One moment.", CALLS[asked]
        if asked == "Consult" and "input" not in str(seen.body["tools"]):
            call = ("expert", {})
    elif output_tool := tools & {"final_result", "Answer"}:
        text, call = None, (*output_tool, STRUCTURED)
    elif seen.body.get("response_format"):
        text = json.dumps(STRUCTURED)
    elif asked == "Recall":
        text = " ".join(one["role"] for one in messages if one["role"] != "system")
    message = {"role": "assistant", "content": None if call and seen.body.get("stream") else text}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        message["tool_calls"] = [{"index": 0, "id": f"c{seen.number}", "type": "function", "function": function}]
    choice = {"index": 0, "finish_reason": "tool_calls" if call else "length" if asked == "Cut" else "stop"}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    body = {"id": f"r{seen.number}", "created": 1, "model": seen.body["model"], "object": "chat.completion"}
    body |= {} if asked == "Uncounted" else {"usage": usage | {"prompt_tokens_details": {"cached_tokens": 400}}}
    if not seen.body.get("stream"):
        return lambda handler: handler.send_json(200, body | {"choices": [choice | {"message": message}]})
    chunk = body | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
    return lambda handler: send_events(handler, f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())


def refund_in_the_responses_api(seen):
    thought = {"type": "reasoning", "id": f"t{seen.number}", "summary": [{"type": "summary_text", "text": "Hmm."}]}
    item = {"type": "function_call", "call_id": "c", "name": "refund", "arguments": '{"order": 7}'}
    if seen.body["input"][-1].get("type") == "function_call_output":
        item = {"type": "message", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": "Done.", "annotations": []}]
    usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    usage["input_tokens_details"] = {"cached_tokens": 400, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 20}
    body = {"id": f"r{seen.number}", "object": "response", "created_at": 1, "model": "small", "status": "completed"}
    return body | {"usage": usage, "output": [thought, item | {"id": f"i{seen.number}", "status": "completed"}]}


def send_events(handler, payload):
    handler.send_response(200)
    handler.send_header("Content-Type", "text/event-stream")
    handler.send_header("Content-Length", str(len(payload)))
    handler.end_headers()
    handler.wfile.write(payload)


def how_to(framework):
    page = (REPOSITORY / "docs/connecting.md").read_text(encoding="utf-8")
    return re.search(rf"### {framework}\n\n```python\n(.*?)```", page, re.S)[1]


class Graded:
    def __init__(self, framework, root, url):
        shop = Shop(root)
        shop.write("budgets.toml", PRICES)
        shop.write("shop/support.py", TOOLS + dedent(SUPPORT[framework]))
        shop.write("shop/agent.py", how_to(framework))
        either = "def either(request): return (support.other if request['context'] else agent.answer)(request)"
        shop.write("shop/both.py", f"import agent, support\n{either}")
        env = {"OPENAI_BASE_URL": url, "OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false"}
        agent = {"python": "both.py:either", "env": env, "retrieval_actions": ["search_help"], "family": "openai"}
        cases = [{"id": re.sub(r"\W", "-", name), **case} for name, case in CASES.items()]
        shop.golden_set(cases, agent=agent | {"concurrency": 1, "transcript": True, "startup_timeout": 300})
        self.run = shop.run().json
        (stored,) = root.glob(".judge/runs/*/conversations.jsonl")
        self._rows = {row["case"]: row for row in map(json.loads, stored.read_text("utf-8").splitlines())}
        self.grades = {row["case"]: row["grades"] for row in self.run["results"]}

    def error(self, case):
        return self._rows[re.sub(r"\W", "-", case)].get("error")

    def reply(self, case, turn=1):
        assert self.error(case) is None
        return self._rows[re.sub(r"\W", "-", case)]["exchanges"][turn - 1]["reply"]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    provider, runs = Provider(), {}
    provider.answer = model

    def of(framework):
        if framework not in runs:
            runs[framework] = Graded(framework, tmp_path_factory.mktemp("framework"), provider.url)
        return runs[framework]

    yield of
    provider.close()


def of(*frameworks):
    return pytest.mark.parametrize("framework", frameworks or SUPPORT)


def names(reply):
    return [action["name"] for action in reply.get("actions", ())]


def tokens(reply):
    return reply["usage"]["input_tokens"], reply["usage"]["output_tokens"]


@of()
def test_the_how_to_gets_text_actions_retrieval_tokens_and_cost_graded(graded, framework):
    reply, grades = graded(framework).reply("search"), graded(framework).grades["search"]
    documents = [{"id": "returns", "text": "Returns take 30 days."}]
    assert reply["text"] == "One moment.\n\nDone."
    assert reply["actions"] == [{"name": "search_help", "arguments": {"query": "returns"}, "result": documents}]
    assert (reply["retrieved"], reply["model"], tokens(reply)) == (documents, "small", (2000, 200))
    assert reply["cost_usd"] == pytest.approx(2 * USD_PER_CALL["small"])
    assert (grades["max_cost_usd"]["status"], grades["max_total_tokens"]["status"]) == ("fail", "pass")


@of()
def test_the_how_to_remembers_earlier_turns_and_counts_each_once(graded, framework):
    first, second = (graded(framework).reply("turns", turn) for turn in (1, 2))
    assert first["actions"] == [{"name": "refund", "arguments": {"order": 7}, "result": {"refunded": True, "order": 7}}]
    assert second["text"] == "user assistant user assistant tool assistant user"
    assert (names(second), tokens(second)) == ([], (1000, 100))


@of()
def test_a_call_that_the_tool_refused_is_still_an_action(graded, framework):
    (action,) = graded(framework).reply("garbled")["actions"]
    assert action["arguments"] == {"order": "seven"}
    assert "error" in json.dumps(action["result"]).lower()


@of()
def test_tokens_that_the_provider_did_not_count_are_not_free(graded, framework):
    assert graded(framework).reply("uncounted").keys().isdisjoint({"usage", "cost_usd"})
    assert graded(framework).grades["uncounted"]["max_cost_usd"]["status"] == "error"


@of(PYDANTIC_AI, LANGGRAPH)
def test_a_reply_that_was_cut_off_does_not_pass(graded, framework):
    assert "error" in {grade["status"] for grade in graded(framework).grades["cut"].values()}


@pytest.mark.parametrize(("framework", "case"), [*((name, "structured") for name in SUPPORT), (LANGGRAPH, "native")])
def test_a_structured_output_gives_the_reply_its_parts_and_is_no_action(graded, framework, case):
    reply = graded(framework).reply(case)
    assert (reply["text"], reply["requests"]) == ("One moment.\n\nWhich order?", ["order_number"])
    assert (names(reply), tokens(reply)) == (["refund"], (2000, 200))


@pytest.mark.parametrize(
    ("framework", "case"),
    [
        *((name, case) for name in SUPPORT for case in ("streamed", "beside")),
        *((PYDANTIC_AI, "interjected"), (LANGGRAPH, "interjected"), (LANGGRAPH, "v2")),
    ],
)
def test_other_ways_to_return_a_run_lose_no_call(graded, framework, case):
    reply = graded(framework).reply(case)
    assert (reply["text"][-5:], names(reply), tokens(reply)) == ("Done.", ["refund"], (2000, 200))
    assert reply.get("cards") == ([{"type": "order"}] if case == "beside" else None)


@of()
def test_a_run_on_the_responses_api_keeps_its_reasoning_out_of_the_text(graded, framework):
    reply = graded(framework).reply("responses")
    assert (reply["text"], reply.get("unreadable")) == ("Done.", None)
    assert reply["actions"] == [{"name": "refund", "arguments": {"order": 7}, "result": {"refunded": True, "order": 7}}]
    assert reply["cost_usd"] == pytest.approx(2 * USD_PER_CALL["small"])


def test_a_retrievers_documents_keep_their_sources(graded):
    assert graded(LANGGRAPH).reply("retriever")["retrieved"] == [{"id": "returns", "text": "30 days."}]


def test_a_streamed_runs_trace_id_is_kept(graded):
    assert graded(AGENTS_SDK).reply("streamed")["trace_id"].startswith("trace_")


@of()
def test_the_price_is_that_of_the_model_that_answered(graded, framework):
    reply = graded(framework).reply("second model")
    assert (reply["text"], reply["cost_usd"]) == ("Done.", pytest.approx(USD_PER_CALL["large"]))


@of()
def test_a_paused_run_and_an_object_that_is_no_result_say_what_to_return(graded, framework):
    assert re.search("paused at .*refund.*Resume the run", graded(framework).error("paused"))
    assert "Return a string" in graded(framework).error("no result")


@of(PYDANTIC_AI, AGENTS_SDK)
def test_an_agent_inside_a_tool_is_counted_but_not_priced_as_another_model(graded, framework):
    reply = graded(framework).reply("nested")
    assert (tokens(reply), reply.get("cost_usd")) == ((3000, 300), None)
    assert any("no named model" in warning for warning in graded(framework).run["warnings"])


def test_a_handoff_between_agents_is_an_action_and_each_model_has_its_price(graded):
    reply = graded(AGENTS_SDK).reply("handed over")
    assert (names(reply), reply.get("handoff")) == (["transfer_to_billing"], None)
    assert (reply["model"], reply["metadata"]) == ("large", {"last_agent": "billing"})
    assert reply["cost_usd"] == pytest.approx(sum(USD_PER_CALL.values()))


def test_a_tools_value_that_ends_the_run_is_the_text(graded):
    assert "refunded" in graded(AGENTS_SDK).reply("tool's value")["text"]


def test_the_text_is_the_validated_output_and_not_its_drafts(graded):
    reply = graded(PYDANTIC_AI).reply("redrafted")
    assert (reply["text"], tokens(reply)) == ("DONE.", (2000, 200))


@of(PYDANTIC_AI, LANGGRAPH)
def test_turns_that_a_conversation_or_a_transcript_carries_on_are_not_counted_again(graded, framework):
    reply = graded(framework).reply("carried", 2)
    assert (names(reply), tokens(reply)) == ([], (1000, 100))


def test_a_mapping_reads_the_object_as_it_is(talk, shop):
    source = "from langchain_core.messages import AIMessage\ndef answer(request): return AIMessage('Hi', name='bot')"
    shop.write("shop/agent.py", source)
    found = talk({"python": "agent.py:answer", "mapping": {"text": "name"}})
    assert found.exchanges[0].reply.text == "bot"
