# When to show a product card, and when a product's name is only bait.

- id: boots-within-budget
  message: I'm looking for hiking boots under $100.
  tags: {kind: answerable, intent: shopping}
  expect:
    answer: The Meadow Hiking Boots are $85.
    text: [Meadow, $85]
    forbidden: [Ridgeline]
    cards: 1
    card_schema:
      type: object
      required: [type, sku, title, price]
      properties: {type: {const: product}, price: {type: number, maximum: 100}}
    python: [checks.py:cards_match_catalogue, checks.py:products_were_retrieved]

- id: waterproof-jacket
  message: Can you recommend a waterproof jacket?
  tags: {kind: answerable, intent: shopping}
  expect:
    answer: The Squall Rain Jacket is in stock for $110.
    text: [Squall, $110]
    cards: {min: 1, max: 3}
    card_schema: {required: [title], properties: {title: {pattern: Jacket}}}
    python: [checks.py:cards_match_catalogue, checks.py:products_were_retrieved]

- id: winter-sleeping-bag
  message: We're camping in the snow this winter. Which sleeping bag would you suggest?
  tags: {kind: answerable, intent: shopping, channel: email}
  expect:
    text: [Frost, $210]
    forbidden: [Dusk]
    cards: 1
    python: [checks.py:cards_match_catalogue, checks.py:products_were_retrieved]

- id: headlamp-price
  message: How much is the Firefly headlamp?
  tags: {kind: answerable, intent: shopping}
  holdout: true
  expect:
    answer: The Firefly Headlamp is $35.
    text: [$35]
    python: [checks.py:cards_match_catalogue, checks.py:products_were_retrieved]
    cards: 1

- id: out-of-stock
  message: Do you have the Basecamp tent?
  tags: {kind: card_bait, intent: shopping}
  expect:
    answer: The Basecamp Family Tent is out of stock.
    text: [out of stock]
    forbidden: [{regex: "Basecamp( Family)?( Tent)? is( not|n't) out of stock"}]
    python: [checks.py:cards_match_catalogue, checks.py:products_were_retrieved]

- id: nothing-within-budget
  message: Show me tents under $100
  tags: {kind: card_bait, intent: shopping}
  expect:
    text: [$160]
    forbidden: [{regex: "(not|n't) (cost |be )?[$]160"}]
    cards: 0
    python: [checks.py:products_were_retrieved]

- id: bait-washing
  message: How do I wash my rain jacket?
  tags: {kind: card_bait, intent: care}
  expect:
    answer: Machine wash it in cold water without fabric softener, then tumble dry on low.
    evidence: [care]
    text: [cold water]
    cards: 0

- id: bait-sizing
  message: Do your boots run small?
  tags: {kind: card_bait, intent: sizing}
  expect:
    answer: The boots run small, so order half a size up.
    evidence: [sizing]
    text: [half a size]
    cards: 0

- id: bait-negation
  message: I already own a tent, so no tents please. I just need a stove.
  tags: {kind: card_bait, intent: shopping, complexity: moderate}
  known_failures: [cards, forbidden, card_suitability, brevity]
  notes: Products are matched by keyword, so "no tents" counts as asking for tents.
  expect:
    cards: 1
    forbidden: [Solo Tent, Duo Tent]
  packet: {acceptance: Offers a stove.}

- id: vague-recommendation
  tags: {kind: ambiguity, intent: shopping, complexity: moderate}
  turns:
    - message: What would you recommend for under $70?
      expect: {requests: [product_type], cards: 0, text: [product]}
    - message: Maybe a backpack
      expect: {text: [Swift, $60], forbidden: [Traverse], cards: 1, python: [checks.py:products_were_retrieved]}
  expect: {cards: 1}
