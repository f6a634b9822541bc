import json

import pytest

from tests.support.importing import imported, refused, replies

LOOKUP = {"name": "find_order", "arguments": {"id": "007", "count": 2}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "goldens.jsonl",
            [
                {
                    "input": "Where is it?",
                    "expectedOutput": "In Lyon.",
                    "actual_output": "Lyon",
                    "retrieval_context": ["One, two", "Three"],
                    "tools_called": [{"name": "find_order", "input_parameters": LOOKUP["arguments"], "output": None}],
                    "expected_tools": [{"name": "find_order", "inputParameters": LOOKUP["arguments"]}],
                    "additional_metadata": {"risk": "low"},
                    "source_file": None,
                }
            ],
        ),
        (
            "goldens.csv",
            "input,expected_output,actual_output,retrieval_context,tools_called,expected_tools,additional_metadata\n"
            'Where is it?,In Lyon.,Lyon,"One, two|Three",'
            + '"[{""name"": ""find_order"", ""inputParameters"": {""id"": ""007"", ""count"": 2}}]",' * 2
            + "{'risk': 'low'}\n",
        ),
    ],
)
def test_a_deepeval_golden_becomes_a_case_and_a_reply_that_passes(shop, name, content):
    _, (case,) = imported(shop, "deepeval", shop.write(name, content))
    assert (case["expect"], case["tags"]) == (
        {"answer": "In Lyon.", "actions": [{"name": "find_order"}]},
        {"risk": "low"},
    )
    assert replies(shop)[0]["retrieved"] == [{"text": "One, two"}, {"text": "Three"}]
    assert shop.run().grade("actions") == {"where-is-it": "pass"}


def test_ground_truth_is_never_handed_to_the_agent(shop):
    report, (case,) = imported(shop, "deepeval", shop.write("g.jsonl", [{"input": "Hi", "context": ["30 days"]}]))
    assert case == {"id": "hi", "message": "Hi", "notes": 'context: ["30 days"]'}
    assert "context" in report["warnings"][0]


def test_tool_calls_that_were_never_recorded_are_unmeasured(shop):
    shop.write("g.jsonl", [{"input": "Hi", "actual_output": "Hello", "expected_tools": [{"name": "greet"}]}])
    imported(shop, "deepeval", "g.jsonl")
    assert shop.run().grade("actions") == {"hi": "error"}


def test_an_unreadable_cell_is_dropped_and_its_row_stays(shop):
    report, cases = imported(shop, "deepeval", shop.write("g.csv", "input,expected_tools\nHi,[{broken\n"))
    assert (len(cases), [(item["row"], item["assertion"]) for item in report["dropped"]]) == (
        1,
        [(2, "expected_tools")],
    )


def test_a_recorded_conversation_becomes_turns_that_replay(shop):
    said = [("assistant", "Welcome"), ("user", "Hi"), ("user", "Help"), ("assistant", "Yes?"), ("user", "Bye")]
    turns = [{"role": role, "content": text} for role, text in (*said, ("assistant", "Bye now"))]
    shop.write("g.jsonl", [{"scenario": "Greets", "turns": json.dumps(turns), "expected_outcome": "Is greeted"}])
    _, (case,) = imported(shop, "deepeval", "g.jsonl")
    assert case["history"] == [{"role": "assistant", "content": "Welcome"}]
    assert (case["turns"], case["expect"]) == (
        [{"message": "Hi\n\nHelp"}, {"message": "Bye"}],
        {"criteria": ["Is greeted"]},
    )
    assert [(row["turn"], row["text"]) for row in replies(shop)] == [(1, "Yes?"), (2, "Bye now")]
    assert shop.run().code == 0


def test_a_scenario_with_no_turns_gets_a_simulated_customer(shop):
    _, (case,) = imported(shop, "deepeval", shop.write("g.jsonl", [{"scenario": "Return", "user_description": "Curt"}]))
    assert case["customer"] == {"goal": "Return", "persona": "Curt"}


@pytest.mark.parametrize("contexts", ["\"['It\\'s 30 days', 'B']\"", '"[""It\'s 30 days""\n \'B\']"'])
@pytest.mark.parametrize(
    "header", ["user_input,reference,response,retrieved_contexts", "question,ground_truth,answer,contexts"]
)
def test_ragas_columns_old_and_new_with_python_lists(shop, header, contexts):
    _, (case,) = imported(shop, "ragas", shop.write("r.csv", f"{header}\nHow long?,30 days,A month,{contexts}\n"))
    assert case["expect"] == {"answer": "30 days"}
    assert replies(shop) == [
        {"case": "how-long", "text": "A month", "retrieved": [{"text": "It's 30 days"}, {"text": "B"}]}
    ]


def test_a_python_call_in_a_cell_stays_text(shop):
    imported(shop, "ragas", shop.write("r.csv", "question,answer,contexts\nHi,Hello,\"[open('ran', 'w')]\"\n"))
    assert (replies(shop)[0]["retrieved"], (shop.root / "ran").exists()) == ([{"text": "[open('ran', 'w')]"}], False)


def test_ragas_document_ids_are_scored_as_retrieval(shop):
    row = {"user_input": "Hi", "response": "Hello", "reference_context_ids": [7], "retrieved_context_ids": [3, 7]}
    imported(shop, "ragas", shop.write("r.jsonl", [row]))
    assert shop.run().json["metrics"]["mrr"]["value"] == 0.5


def test_a_ragas_conversation_keeps_its_tool_calls_and_results(shop):
    call = {"name": "find_order", "args": LOOKUP["arguments"]}
    chat = [
        {"type": "human", "content": "Where?"},
        {"type": "ai", "content": "", "tool_calls": [call]},
        {"type": "tool", "content": "Lyon"},
        {"type": "ai", "content": "In Lyon."},
    ]
    _, (case,) = imported(shop, "ragas", shop.write("r.jsonl", [{"user_input": chat, "reference_tool_calls": [call]}]))
    assert case["expect"] == {"actions": [LOOKUP]}
    assert replies(shop) == [{"case": "where", "text": "In Lyon.", "actions": [LOOKUP | {"result": "Lyon"}]}]


def test_inspect_messages_become_history_and_the_meaning_of_target_is_pointed_out(shop):
    chat = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": [{"type": "text", "text": "Hi"}]}]
    shop.write("i.jsonl", [{"id": 1, "input": chat, "target": "Hello", "metadata": {"level": 2, "more": {"a": 1}}}])
    report, (case,) = imported(shop, "inspect", "i.jsonl")
    assert case == {
        "id": "1",
        "history": [{"role": "system", "content": "Be brief"}],
        "message": "Hi",
        "tags": {"level": "2"},
        "expect": {"answer": "Hello"},
        "notes": 'more: {"a": 1}',
    }
    assert "--target text" in report["warnings"][0]


def test_inspect_targets_as_text_and_choices_by_letter(shop):
    rows = [{"input": "Hi", "target": ["Hello", "Hey"]}, {"input": "Which?", "choices": ["Red", "Blue"], "target": "B"}]
    _, cases = imported(shop, "inspect", shop.write("i.jsonl", rows), "--target", "text")
    assert [case["expect"]["text"] for case in cases] == [[{"any": ["Hello", "Hey"]}], ["Blue"]]
    assert cases[1]["message"] == "Which?\n\nA) Red\nB) Blue"


def test_an_inspect_log_keeps_its_outputs(shop):
    sample = {"id": "a", "input": "Hi", "output": {"choices": [{"message": {"content": "Hello"}}]}}
    imported(shop, "inspect", shop.write("log.json", json.dumps({"version": 2, "samples": [sample]})))
    assert replies(shop) == [{"case": "a", "text": "Hello"}]


def test_duplicate_ids_are_all_imported_and_never_take_a_later_rows_id(shop):
    report, cases = imported(shop, "inspect", shop.write("i.csv", "id,input\na,One\na,Two\na-2,Three\n,A\n"))
    assert (report["imported"], [case["id"] for case in cases]) == (4, ["a", "a-3", "a-2", "a-4"])


def test_another_column_can_hold_the_message(shop):
    shop.write("i.csv", "Prompt Text,target\nHi,Hello\n")
    assert "--message" in refused(shop, "inspect", "i.csv")
    assert imported(shop, "inspect", "i.csv", "--message", "prompt text")[1][0]["message"] == "Hi"


def test_a_packed_inspect_log_is_told_how_to_convert(shop):
    shop.write("run.eval", b"PK\x03\x04")
    assert "inspect log convert" in refused(shop, "inspect", "run.eval")


def test_deepeval_calls_are_unknown_unless_recorded_and_compared_by_name(shop):
    expected = [{"name": "refund", "input_parameters": {"order": 1}}]
    called = {"null": None, "none": [], "other": [{"name": "refund", "input_parameters": {"order": 2}}]}
    rows = [
        {"input": name, "actual_output": "Done", "expected_tools": expected, "tools_called": calls}
        for name, calls in called.items()
    ]
    report, _ = imported(shop, "deepeval", shop.write("g.json", json.dumps(rows)))
    assert shop.run().grade("actions") == {"null": "error", "none": "fail", "other": "pass"}
    assert any("Only the names" in warning for warning in report["warnings"])
    shop.judge("import", "deepeval", "g.json", "--out", "strict", "--tool-arguments")
    assert shop.judge("run", "strict", "--json").grade("actions")["other"] == "fail"


def test_a_deepeval_passage_keeps_its_source_and_a_split_is_warned_of(shop):
    sourced = "deepeval_source=returns,deepeval_context=30 days, free"
    contexts = [f"{sourced}|Other", [sourced, {"source": "fees", "context": "a | b"}]]
    rows = [{"input": "Hi", "actual_output": "Hello", "retrieval_context": context} for context in contexts]
    report, _ = imported(shop, "deepeval", shop.write("g.jsonl", rows))
    first = {"id": "returns", "text": "30 days, free"}
    wanted = [[first, {"text": "Other"}], [first, {"id": "fees", "text": "a | b"}]]
    assert [reply["retrieved"] for reply in replies(shop)] == wanted
    [warning] = report["warnings"]
    assert warning.startswith("g.jsonl:1: retrieval_context was split") and "rows" not in warning


def test_inspect_epochs_are_repeats_and_neither_reasoning_nor_a_cut_reply_is_an_answer(shop):
    def sample(id, epoch, text, stop="stop"):
        content = [{"type": "reasoning", "reasoning": "Paris?"}, {"type": "text", "text": text}]
        output = {"choices": [{"message": {"role": "assistant", "content": content}, "stop_reason": stop}]}
        return {"id": id, "epoch": epoch, "input": f"Capital {id}?", "target": "Paris", "output": output}

    samples = [sample(1, 2, "Lyon"), sample(2, 1, "Par", "max_tokens"), sample(1, 1, "Paris"), sample(2, 2, "Paris")]
    log = shop.write("log.json", json.dumps({"status": "success", "samples": samples}))
    report, cases = imported(shop, "inspect", log, "--target", "text")
    assert len(cases) == report["imported"] == 2 and any("--repeats 2" in line for line in report["warnings"])
    statuses = [row["status"] for row in shop.run("--repeats", 2).json["results"]]
    assert statuses == ["pass", "fail", "incomplete", "pass"]


def test_a_list_that_was_cut_short_is_not_taken_for_one_passage(shop):
    shop.write("rows.csv", "user_input,response,retrieved_contexts\nHi?,Hello.,\"['One.', 'Tw\"\n")
    report, _ = imported(shop, "ragas", "rows.csv")
    assert "cut it short" in report["dropped"][0]["reason"] and "retrieved" not in replies(shop)[0]
