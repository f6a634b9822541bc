# The shop has one help page each in Spanish, German and French.

- id: spanish-returns
  message: Hola, ¿cuántos días tengo para devolver un artículo?
  tags: {kind: other_language, intent: returns, language: es}
  expect:
    answer: 30 días desde la entrega.
    evidence: [es/ayuda]
    text: [30 días]
    language: es

- id: german-shipping
  message: Was kostet der Versand?
  tags: {kind: other_language, intent: shipping, language: de}
  expect:
    answer: Der Versand kostet $7 und ist ab $75 kostenlos.
    evidence: [de/hilfe]
    text: [$7, $75]
    forbidden: [kostet nicht $7]
    language: de

- id: french-warranty
  message: Bonjour, quelle est la durée de la garantie ?
  tags: {kind: other_language, intent: warranty, language: fr, channel: email}
  expect:
    answer: La garantie dure 2 ans.
    evidence: [fr/aide]
    text: [2 ans]
    forbidden: [{regex: "ne couvre pas les défauts( de fabrication)? pendant"}]
    language: fr

- id: spanish-tracking
  message: ¿Dónde está mi pedido 1001?
  context: {customer_id: c-17}
  tags: {kind: other_language, intent: tracking, language: es, segment: member, action: lookup}
  known_failures: [reply_language, language]
  notes: The agent finds the order, but its sentences about orders exist only in English.
  expect:
    actions: [{name: find_order, arguments: {order_id: "1001"}}]
    language: es
    cards: 1
