- id: return-window
  message: How long do I have to send a helmet back?
  tags: {intent: returns}
  expect: {answer: "30 days from delivery, if unused."}
- id: return-postage
  message: Do I pay the postage on a return?
  tags: {intent: returns}
  expect: {answer: "No, the label is free."}
- id: delivery-time
  message: When would a bike ordered today arrive?
  tags: {intent: delivery}
  expect: {answer: In 5 working days.}
- id: delivery-abroad
  message: Can you deliver to Iceland?
  tags: {intent: delivery}
  expect: {answer: "No, only within the EU."}
