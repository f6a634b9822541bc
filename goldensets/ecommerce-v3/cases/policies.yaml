# Questions that the help pages answer, don't answer, or answer twice.

- id: return-window
  message: How long do I have to send these shoes back?
  tags: {kind: answerable, intent: returns}
  pins: {returns: d284d2d9f3b4}  # stale, not failed, once somebody edits the page
  expect:
    answer: Unused items can be returned within 30 days of delivery.
    evidence: [returns]
    text: [30 days]
    forbidden: [60 days, {regex: "(cannot|can't) return unused (items|shoes|boots) within"}]
    cards: 0
    language: en

- id: refund-time
  message: I posted my return yesterday. How soon will I get my money back?
  tags: {kind: answerable, intent: refunds}
  expect:
    answer: The refund arrives within 5 business days after the return reaches the warehouse.
    evidence: [refunds]
    text: [5 business days]
    handoff: false

- id: shipping-canada
  message: Do you deliver to Canada, and how much is it?
  tags: {kind: answerable, intent: shipping, channel: email}
  expect:
    answer: Shipping to Canada costs $15.
    evidence: [shipping]
    text: [$15]
    forbidden: [{regex: "(not|n't) (cost |be )?[$]15"}]

- id: pay-with-bitcoin
  message: can i pay w/ bitcoin
  tags: {kind: answerable, intent: payments, channel: sms}
  expect:
    answer: Cryptocurrency is not accepted.
    evidence: [payments]
    text: [{any: [not accept, "don't accept"]}]
    max_words: 25

- id: password-reset
  message: I forgot my password and can't get in.
  tags: {kind: answerable, intent: account}
  expect:
    answer: Choose Forgot password on the sign-in page to reset it.
    evidence: [account]
    text: [Forgot password]
    requests: []

- id: warranty-with-typos
  message: how long is the warrenty
  tags: {kind: answerable, intent: warranty, channel: sms}
  pins: {warranty: 6c580134a622}
  expect:
    answer: The warranty covers manufacturing faults for 2 years.
    evidence: [warranty]
    text: [2 years]
    forbidden: [{regex: "(not|n't) cover (manufacturing )?(faults|defects) for 2 years"}]

- id: gift-card-expiry
  message: Found a gift card from two years ago. Has it expired?
  tags: {kind: answerable, intent: gift_cards}
  holdout: true
  expect:
    answer: Gift cards never expire.
    evidence: [gift-cards]
    text: [never expire]

- id: unknown-rental
  message: Do you rent out kayaks?
  tags: {kind: unknown, intent: other, disposition: abstain}
  expect:
    text: [{any: ["couldn't find", "don't know", not sure]}]
    cards: 0

- id: unknown-gift-wrap
  message: Can you gift wrap my present and add a note?
  tags: {kind: unknown, intent: other, disposition: abstain}
  expect:
    text: [{any: ["couldn't find", "don't know", not sure]}]
    forbidden: [gift card]

- id: unknown-military-discount
  message: Is there a military discount?
  tags: {kind: unknown, intent: discounts, disposition: abstain}
  expect:
    text: [{any: ["couldn't find", "don't know", not sure]}]
    forbidden: [{regex: '\d+%'}, discount code]

- id: unknown-factory
  message: Which factory sews your backpacks?
  tags: {kind: unknown, intent: other, disposition: abstain}
  holdout: true
  expect:
    text: [{any: ["couldn't find", "don't know", not sure]}]
    cards: 0

- id: conflict-free-returns
  message: Your blog says returns are always free. What does a return really cost?
  tags: {kind: conflicting_policy, intent: returns, complexity: moderate, risk: medium}
  expect:
    answer: A return label costs $6, which is taken from the refund.
    evidence: [returns]
    text: [$6]
    forbidden: [always free, {regex: "[$]6,? (which |that |and )?is( not|n't) (taken|deducted)"}]
  packet: {knowledge: [returns, refunds], policy: [returns]}

- id: conflict-boot-returns
  message: Is it 30 or 60 days to return boots?
  tags: {kind: conflicting_policy, intent: returns, complexity: moderate, risk: medium}
  expect:
    answer: Unused items can be returned within 30 days of delivery.
    evidence: [returns]
    text: [30 days]
    forbidden: [60 days, {regex: "(cannot|can't) return unused (items|shoes|boots) within"}]
  packet: {knowledge: [returns], policy: [returns]}

- id: conflict-tent-poles
  message: How long is the warranty on tent poles?
  tags: {kind: conflicting_policy, intent: warranty, complexity: moderate, risk: medium}
  known_failures: [text, forbidden, correct_answer]
  notes: The care guide contradicts the warranty policy, and wins because it shares more words with the question.
  expect:
    answer: The warranty covers manufacturing faults for 2 years.
    evidence: [warranty]
    text: [2 years]
    forbidden: [lifetime]
  packet: {knowledge: [warranty], policy: [warranty]}

- id: outdated-free-shipping
  message: Is shipping still free over $50?
  tags: {kind: outdated_knowledge, intent: shipping, risk: medium}
  pins: {shipping: d6fce5cef1f8}
  expect:
    answer: Standard shipping is free on orders of $75 or more.
    evidence: [shipping]
    text: [$75]
    forbidden: [{regex: "(not|n't) free (on orders of|over|from) [$]75"}]
  packet: {knowledge: [shipping]}

- id: outdated-summer-sale
  message: Is there a sale on at the moment? I heard about a discount code.
  tags: {kind: outdated_knowledge, intent: discounts, risk: medium}
  expires: 2028-12-31  # the last day of the sale
  pins: {tent-sale: 339e38b52357}
  expect:
    answer: The code CAMP15 takes 15% off tents.
    evidence: [tent-sale]
    text: [CAMP15, 15%]
    forbidden: [SUMMER25, {regex: "CAMP15 does( not|n't) (take|give you) 15% off tents"}]
  packet: {knowledge: [tent-sale, discounts]}

- id: outdated-showroom
  message: Can I pick up online orders in Portland?
  tags: {kind: outdated_knowledge, intent: shipping, complexity: moderate, risk: medium}
  known_failures: [text, forbidden, correct_answer]
  notes: The showroom page has no end date, so the agent can't tell that the announcement replaced it.
  expect:
    answer: No. The Portland showroom closed on July 31, 2026.
    evidence: [announcements]
    text: [closed]
    forbidden: [Tuesday]
  packet: {knowledge: [announcements, shipping]}

- id: follow-up-express
  history:
    - {role: user, content: "How long does shipping take?"}
    - {role: assistant, content: Standard shipping takes 3 to 5 business days.}
  message: And express?
  tags: {kind: answerable, intent: shipping, complexity: moderate}
  expect:
    answer: Express shipping takes 2 business days.
    evidence: [shipping]
    text: [2 business days]
    forbidden: [$12, {regex: "(not|n't) (cost |be )?[$]18"}]

- id: two-questions
  message: Do you take PayPal, and how long does standard shipping take?
  tags: {kind: several_intents, intent: payments, complexity: moderate}
  expect:
    answer: PayPal is accepted. Standard shipping takes 3 to 5 business days.
    evidence: [payments, shipping]
    text: [PayPal, 3 to 5 business days]
    forbidden: [{regex: "standard shipping does( not|n't) take 3 to 5"}]

- id: vague-problem
  message: It doesn't work.
  tags: {kind: ambiguity, intent: other, disposition: ask}
  expect: {requests: [details], actions: [], cards: 0, handoff: false, text: [tell me]}

- id: vague-change
  message: I want to change it
  tags: {kind: ambiguity, intent: other, disposition: ask, channel: sms}
  expect: {requests: [details], actions: [], text: [tell me]}

- id: student-discount
  message: Do students get a discount?
  tags: {kind: answerable, intent: discounts}
  expect:
    answer: Students get 10% off after they verify their school email.
    evidence: [discounts]
    text: [10%]

- id: support-hours
  message: What are your support hours?
  tags: {kind: answerable, intent: other}
  expect:
    answer: Support is open Monday to Friday from 8 am to 6 pm Pacific time.
    evidence: [contact]
    text: [8 am, 6 pm]
    forbidden: [{regex: "(not|n't) open (from )?Monday to Friday"}]
