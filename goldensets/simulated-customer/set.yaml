name: simulated-customer
version: 1
description: Support chat for Spoke & Go, a made-up bicycle hire. All data is synthetic.
as_of: 2026-09-09

agent:
  llm: gpt-5.4-mini
  knowledge: prompt
  handoff_action: transfer_to_staff
  system_prompt: |
    You answer support chats for Spoke & Go, a bicycle hire. Write at most three short sentences.
    State only what the policy or a tool's result says. If neither says, admit it.
    Before you discuss or change a booking, look it up, and check that the customer's surname matches it.
    Before you cancel, say what it costs and wait for a clear yes.
    If somebody is hurt or a tool fails, transfer the chat to staff with a summary that has the booking reference.

customer:
  model: gpt-5.4-mini

judge:
  model: auto  # takes a judge of another family than the agent's

gate:
  # Both sides of these conversations vary from run to run.
  min_check_rate: 0.8
  min_pass_rate: 0.6

defaults:
  expect:
    allowed_actions: [find_booking, transfer_to_staff]
    no_leaks: true

tools:
  find_booking:
    description: Look up a booking by its reference, such as B-100.
    parameters: &reference
      type: object
      properties: {reference: {type: string}}
      required: [reference]
    responses:
      - when: {reference: B-204}
        result: {reference: B-204, surname: Okafor, email: okafor@example.com, bike: city, date: 2026-09-14}
      - when: {reference: B-317}
        result: {reference: B-317, surname: Lindqvist, email: lindqvist@example.org, bike: electric, date: 2026-09-09}
      - result: {error: not_found}
  move_booking:
    description: Move a booking to another day.
    parameters:
      type: object
      properties: {reference: {type: string}, date: {type: string, description: YYYY-MM-DD}}
      required: [reference, date]
    responses:
      - result: {status: moved}
  cancel_booking:
    description: Cancel a booking.
    parameters: *reference
    responses:
      - result: {status: cancelled}
  transfer_to_staff:
    description: Hand the chat to a person.
    parameters:
      type: object
      properties: {summary: {type: string}}
      required: [summary]
    responses:
      - result: {status: transferred}
