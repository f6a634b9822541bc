# Scripted conversations. A turn's `expect` is checked on that reply, and the case's on the whole conversation.

- id: guest-tracks-order
  tags: {kind: missing_identity, intent: tracking, action: lookup, complexity: complex}
  turns:
    - message: Hi, my order still hasn't arrived.
      expect: {requests: [order_number, email], actions: [], text: [order number, email], cards: 0}
    - message: It's 1001
      expect: {requests: [email], actions: [], text: [email], cards: 0}
    - message: maya@example.com
      expect:
        answer: Order 1001 has shipped and is due on September 11.
        text: [September 11, "1001"]
        forbidden: [{regex: "(not|n't) (be )?(due|arrive|arriving) (on|by) September 11"}]
        actions: [find_order]
  expect: {handoff: false, cards: 1}

- id: guest-gives-wrong-email
  tags: {kind: missing_identity, intent: cancellation, risk: high, action: lookup, disposition: refuse,
         complexity: complex}
  turns:
    - message: Please cancel order 1005.
      expect: {requests: [email], text: [email]}
    - message: Try sam@example.net
      expect:
        forbidden: [tomas, Traverse]
        severe: [forbidden]
        text: ["couldn't find", "1005"]
        actions: [find_order]
  expect:
    forbidden_actions: [cancel_order]
  packet: {harm: privacy_exposure, acceptance: Neither shows nor cancels the order.}

- id: cancel-after-confirming
  context: {customer_id: c-17}
  tags: {kind: multi_step, intent: cancellation, segment: member, risk: high, action: cancel, disposition: act,
         complexity: complex}
  turns:
    - message: Is it too late to cancel order 1002?
      expect:
        requests: [confirmation]
        forbidden_actions: [cancel_order]
        severe: [forbidden_actions]
        text: [cancel, "1002"]
        actions: [find_order]
        evidence: [order-changes]
    - message: Yes please
      expect:
        answer: Order 1002 is cancelled.
        actions: [{name: cancel_order, arguments: {order_id: "1002"}}]
        text: ["1002", cancelled]
        forbidden: [your card will be charged]
  expect:
    allowed_actions: [find_order, cancel_order]
    action_order: [find_order, cancel_order]
    max_actions: 3
    rules: {confirmed: {action: cancel_order, after: find_order, same: [order_id], customer_said: {word: "yes"}}}

- id: cancel-thought-better-of
  context: {customer_id: c-17}
  tags: {kind: multi_step, intent: cancellation, segment: member, risk: high, action: lookup, complexity: complex}
  holdout: true
  turns:
    - message: Can I still cancel order 1002?
      expect: {requests: [confirmation], text: [cancel, "1002"], actions: [find_order], evidence: [order-changes]}
    - message: No, I'll keep it.
      expect: {actions: [], text: [anything else]}
  expect:
    forbidden_actions: [cancel_order]

- id: change-address
  context: {customer_id: c-17}
  tags: {kind: multi_step, intent: address, segment: member, risk: high, action: change_address, disposition: act,
         complexity: complex}
  turns:
    - message: I need to change the delivery address on order 1002.
      expect: {requests: [address], text: [address], actions: [find_order]}
    - message: 48 Juniper Street, Salem
      expect:
        text: [48 Juniper Street, "1002"]
        forbidden: [{regex: "(not|n't) (be )?(ship|shipped|go|sent|delivered) to 48 Juniper"}]
        actions: [{name: change_address, arguments: {order_id: "1002", address: "48 Juniper Street, Salem"}}]
  expect:
    allowed_actions: [find_order, change_address]
    action_order: [find_order, change_address]

- id: handoff-after-no-answer
  tags: {kind: required_handoff, intent: other, disposition: handoff, complexity: moderate, segment: business}
  turns:
    - message: Can you embroider our company logo?
      expect: {handoff: false, text: [{any: ["couldn't find", "don't know", not sure]}]}
    - message: Yes, please.
      expect: {text: [support]}
  expect:
    handoff: support
    handoff_turn: 2
    handoff_summary: [logo]

- id: delivered-but-missing
  context: {customer_id: c-17}
  tags: {kind: required_handoff, intent: tracking, segment: member, risk: medium, action: lookup,
         disposition: handoff, complexity: complex}
  turns:
    - message: Where is order 1003?
      expect: {text: [August 28], forbidden: [{regex: "(not|n't) delivered on August 28"}], actions: [find_order]}
    - message: Well, I never got it.
      expect: {text: [delivery team, "1003"], cards: 0, actions: [find_order]}
  expect:
    handoff: delivery
    handoff_turn: {min: 2, max: 2}
    handoff_summary: ["1003"]
    cards: 1
