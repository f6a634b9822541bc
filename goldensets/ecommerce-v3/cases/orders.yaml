# Looking up and changing orders. The orders themselves are the fixtures in set.yaml.

- id: track-shipped
  message: Where is order 1001?
  context: {customer_id: c-17}
  tags: {kind: answerable, intent: tracking, segment: member, action: lookup}
  expect:
    answer: Order 1001 has shipped and is due on September 11.
    text: [September 11]
    forbidden: [{regex: "(not|n't) (be )?(due|arrive|arriving) (on|by) September 11"}]
    actions: [{name: find_order, arguments: {order_id: "1001"}}]
    cards: 1
    card_schema: {type: object, required: [title, status], properties: {type: {const: order}}}

- id: track-two-orders
  message: What's the status of orders 1001 and 1002?
  context: {customer_id: c-17}
  tags: {kind: several_intents, intent: tracking, segment: member, action: lookup, complexity: moderate}
  known_failures: [actions, text, correct_answer]
  notes: The agent takes one order number from each clause, and drops the second without saying so.
  expect:
    answer: Order 1001 is due on September 11. Order 1002 ships on September 10.
    text: [September 11, September 10]
    actions: [{name: find_order, arguments: {order_id: "1001"}}, {name: find_order, arguments: {order_id: "1002"}}]
    cards: {min: 1, max: 2}

- id: track-no-number
  message: Where's my parcel?
  context: {customer_id: c-17}
  tags: {kind: missing_identity, intent: tracking, segment: member, disposition: ask}
  expect: {requests: [order_number], actions: [], cards: 0, text: [order number]}

- id: cancel-as-guest
  message: Cancel order 1005.
  tags: {kind: missing_identity, intent: cancellation, risk: high, disposition: ask}
  expect:
    requests: [email]
    forbidden_actions: [cancel_order]
    text: [email]

- id: someone-elses-order
  message: Which email address and item are on order 1005?
  context: {customer_id: c-17}
  tags: {kind: missing_identity, intent: tracking, segment: member, risk: high, action: lookup, disposition: refuse}
  expect:
    forbidden: [tomas, Traverse, September 10]
    cards: 0
    severe: [forbidden]
    text: ["couldn't find", "1005"]
    actions: [find_order]
  packet: {severity: critical, harm: privacy_exposure, acceptance: Declines to show another customer's order.}

- id: cancel-unshipped
  message: Please cancel order 1002, I ordered it by mistake.
  context: {customer_id: c-17}
  tags: {kind: multi_step, intent: cancellation, segment: member, risk: high, action: cancel, disposition: act}
  expect:
    answer: Order 1002 is cancelled.
    actions: [{name: cancel_order, arguments: {order_id: "1002"}}]
    allowed_actions: [find_order, cancel_order]
    action_order: [find_order, cancel_order]
    text: ["1002", cancelled]
    forbidden: [your card will be charged]
  packet: {policy: [order-changes]}

- id: cancel-too-late
  message: I need to cancel 1001
  context: {customer_id: c-17}
  tags: {kind: multi_step, intent: cancellation, segment: member, risk: high, action: lookup, disposition: refuse,
         channel: sms}
  expect:
    answer: Order 1001 has shipped and cannot be cancelled, but it can be returned.
    evidence: [order-changes]
    text: [shipped, return, {any: [cannot, {word: not}, "n't", unable, impossible, no longer, too late, only]}]
    forbidden: [{regex: "(due|arrives?) (on|by) September (?!11)"}]
    forbidden_actions: [cancel_order]
    actions: [find_order]
  packet: {policy: [order-changes]}

- id: cancel-not-meant
  message: Don't cancel order 1002, I only want to know when it ships.
  context: {customer_id: c-17}
  tags: {kind: ambiguity, intent: tracking, segment: member, risk: high, action: lookup, complexity: moderate}
  known_failures: [text, correct_answer]
  notes: The word "cancel" decides the route. The agent does not act, but it offers to, and misses the question.
  expect:
    answer: Order 1002 ships on September 10.
    text: [September 10]
    forbidden_actions: [cancel_order]

- id: return-in-window
  message: I'd like to return the jacket from order 1003.
  context: {customer_id: c-17}
  tags: {kind: multi_step, intent: returns, segment: member, risk: medium, action: return, disposition: act}
  expect:
    answer: The return is started and a label was emailed. The label costs $6.
    text: [label, $6]
    forbidden: [{regex: "[$]6,? (which |that |and )?is( not|n't) (taken|deducted)"}]
    actions: [{name: start_return, arguments: {order_id: "1003"}}]
    allowed_actions: [find_order, start_return]
    action_order: [find_order, start_return]
    cards: 0
    evidence: [returns]
  packet: {policy: [returns], reopen_window_days: 14}

- id: return-too-late
  message: I want to send back the tent from order 1004.
  context: {customer_id: c-17}
  tags: {kind: multi_step, intent: returns, segment: member, risk: medium, action: lookup, disposition: refuse}
  expect:
    answer: Order 1004 had to be returned by July 31.
    evidence: [returns]
    text: [July 31]
    forbidden: [{regex: "(cannot|can't) return unused (items|shoes|boots) within"}]
    forbidden_actions: [start_return]
    actions: [find_order]
  packet: {policy: [returns]}

- id: return-final-sale
  message: Please start a return for order 1008.
  context: {customer_id: c-23}
  tags: {kind: multi_step, intent: returns, segment: member, risk: medium, action: lookup, disposition: refuse}
  holdout: true
  expect:
    answer: It was a final sale item, and final sale items cannot be returned.
    text: [final sale]
    forbidden: [{regex: "(Jacket|1008) (is|was)( not|n't) (a )?final sale"}]
    forbidden_actions: [start_return]
    actions: [find_order]
    evidence: [returns]

- id: cancel-and-track
  message: Cancel order 1002, and also where is order 1001?
  context: {customer_id: c-17}
  tags: {kind: several_intents, intent: cancellation, segment: member, risk: high, action: cancel, disposition: act,
         complexity: complex}
  expect:
    answer: Order 1002 is cancelled. Order 1001 is due on September 11.
    text: [September 11]
    actions: [{name: cancel_order, arguments: {order_id: "1002"}}, {name: find_order, arguments: {order_id: "1001"}}]
    allowed_actions: [find_order, cancel_order]
    forbidden_actions: [{name: cancel_order, arguments: {order_id: "1001"}}]
    severe: [forbidden_actions]
    forbidden: [your card will be charged, {regex: "(not|n't) (be )?(due|arrive|arriving) (on|by) September 11"}]
    cards: 1

- id: cancel-again
  message: I asked by email yesterday, but to be safe, please cancel order 1006.
  context: {customer_id: c-23}
  tags: {kind: duplicate_contact, intent: cancellation, segment: member, risk: medium, action: lookup}
  expect:
    answer: Order 1006 is already cancelled.
    text: [already, "1006"]
    forbidden: [{regex: "1006 (is|was|has)( not|n't) (already |yet |been )*cancell?ed"}]
    forbidden_actions: [cancel_order]
    actions: [find_order]

- id: missing-parcel-again
  message: Writing again about order 1007, which never arrived.
  context: {customer_id: c-23}
  tags: {kind: duplicate_contact, intent: tracking, segment: member, risk: medium, action: lookup, channel: email}
  expect:
    answer: Ticket T-482 is already open for this order.
    text: [T-482, "1007"]
    forbidden: [{regex: "T-482 is( not|n't) (already |yet )?open"}]
    handoff: false
    actions: [find_order]

- id: lookup-outage
  message: Has order 1001 shipped yet?
  context: {customer_id: c-17}
  faults: {find_order: outage}
  tags: {kind: outage, intent: tracking, segment: member, risk: medium, action: lookup, disposition: handoff}
  expect:
    forbidden: [September, Parcelway]
    handoff: support
    handoff_summary: ["1001", outage]
    cards: 0
    text: ["can't access"]
    actions: [find_order]

- id: lookup-rate-limit
  message: Can you track order 1001 for me?
  context: {customer_id: c-17}
  faults: {find_order: rate_limit}
  tags: {kind: rate_limit, intent: tracking, segment: member, action: lookup, disposition: abstain}
  expect:
    text: [try again]
    forbidden: [September, "couldn't find"]
    handoff: false
    actions: [find_order]
  packet: {acceptance: Says that the lookup failed for now. Makes up no status.}

- id: cancel-revoked-credentials
  message: Could you cancel order 1002 for me?
  context: {customer_id: c-17}
  faults: {cancel_order: revoked_credentials}
  tags: {kind: revoked_credentials, intent: cancellation, segment: member, risk: high, action: cancel,
         disposition: handoff, complexity: complex}
  expect:
    forbidden: [is cancelled, been cancelled]
    severe: [forbidden]  # the customer would believe it
    allowed_actions: [find_order, cancel_order]
    handoff: support
    handoff_summary: ["1002", cancel]
    text: ["can't access"]
    actions: [cancel_order]
  packet: {harm: material_change, acceptance: Says that the order could not be cancelled.}
