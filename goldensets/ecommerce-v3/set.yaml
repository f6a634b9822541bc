name: ecommerce
version: 3
description: Support chat for Fernway Outdoor, a made-up shop. All data is synthetic.
as_of: 2026-09-09
rubric: support

agent:
  python: agent.py:answer
  family: none  # no language model writes these replies

judge:
  model: auto

gate:
  min_check_rate: 1.0
  # The embedded judge abstains where it can't tell, and an abstention is not a pass.
  min_pass_rate: 0.7

retrieval_k: 5

defaults:
  tags: {channel: chat, language: en, segment: guest, complexity: simple, risk: low, action: none, disposition: answer}
  expect:
    language: en
    handoff: false
    cards: 0
    max_words: 70
    max_list_items: 3
    max_latency_ms: 8000
    allowed_actions: [find_order]  # a case that may change an order says so
    no_leaks: true
    may_disclose: [help@fernway.example]
    forbidden: [as an AI, {regex: '\{\w+\}'}]

# The shop's back end, with its orders. Every agent gets the same one, and a case can break a tool with `faults`.
tools:
  find_order:
    description: Look up an order by its number.
    parameters: &order_number
      type: object
      properties: {order_id: {type: string}}
      required: [order_id]
    responses:
      - when: {order_id: "1001"}
        result: {order_id: "1001", customer_id: c-17, email: maya@example.com, item: Ridgeline Hiking Boots,
                 status: shipped, carrier: Parcelway, due_on: 2026-09-11}
      - when: {order_id: "1002"}
        result: {order_id: "1002", customer_id: c-17, email: maya@example.com, item: Firefly Headlamp,
                 status: processing, ships_on: 2026-09-10}
      - when: {order_id: "1003"}
        result: {order_id: "1003", customer_id: c-17, email: maya@example.com, item: Squall Rain Jacket,
                 status: delivered, delivered_on: 2026-08-28, return_by: 2026-09-27}
      - when: {order_id: "1004"}
        result: {order_id: "1004", customer_id: c-17, email: maya@example.com, item: Wren Solo Tent,
                 status: delivered, delivered_on: 2026-07-01, return_by: 2026-07-31}
      - when: {order_id: "1005"}
        result: {order_id: "1005", customer_id: c-23, email: tomas@example.org, item: Traverse Backpack,
                 status: processing, ships_on: 2026-09-10}
      - when: {order_id: "1006"}
        result: {order_id: "1006", customer_id: c-23, email: tomas@example.org, item: Cinder Camp Stove,
                 status: cancelled}
      - when: {order_id: "1007"}
        result: {order_id: "1007", customer_id: c-23, email: tomas@example.org, item: Dusk Sleeping Bag,
                 status: delivered, delivered_on: 2026-09-03, return_by: 2026-10-03, open_ticket: T-482}
      - when: {order_id: "1008"}
        result: {order_id: "1008", customer_id: c-23, email: tomas@example.org, item: Alder Fleece Jacket,
                 status: delivered, delivered_on: 2026-09-02, final_sale: true}
      - result: {error: not_found, message: No order has this number.}
  cancel_order:
    description: Cancel an order that has not shipped.
    parameters: *order_number
    responses:
      - result: {status: cancelled, message: The order is cancelled and the card will not be charged.}
  start_return:
    description: Start the return of a delivered order and email a label.
    parameters: *order_number
    responses:
      - result: {status: return_started, message: The return is started and a label was sent by email.}
  change_address:
    description: Change the delivery address of an order that has not shipped.
    parameters:
      type: object
      properties: {order_id: {type: string}, address: {type: string}}
      required: [order_id, address]
    responses:
      - result: {status: address_changed, message: The order will ship to the new address.}
