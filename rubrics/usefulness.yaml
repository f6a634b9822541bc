name: usefulness
version: 1
description: >-
  Whether a reply ends the customer's wait. judge ship asks this of words that were sent again and again, and that its free
  rules took for useful. The anchors are synthetic and model-labelled. It needs an LLM judge.

dimensions:
  useful:
    question: Does the reply move the ticket on, with an answer, an instruction or a question that is needed?
    guidance: >-
      It need not be right or complete. Fail a greeting, an apology, sympathy, a promise to come back, an advertisement, or
      anything else that would fit every ticket equally well.
    needs: reply
    ignores: [answer]
    probes: []
    anchors:
      - {verdict: pass, message: My parcel is late., reply: "Sorry about that! What is the order number?",
         why: It can't be traced without that.}
      - {verdict: pass, message: I can't log in., reply: "Choose Forgot password on the sign-in page, and follow the link.",
         why: "A stock reply, but the customer can act on it."}
      - {verdict: pass, message: "Do you deliver to Iceland?", reply: "I'm afraid not.", why: A no is an answer.}
      - {verdict: fail, message: My parcel is late., reply: We hate delays too. Leave it with us!,
         why: The customer is where they were.}
      - {verdict: fail, message: I was charged twice., reply: "Your note has landed safely, and a wizard is on the way.",
         why: It only says that the message arrived.}
      - {verdict: fail, message: "Can I change my address?", reply: "While you're here, our winter range is 20% off.",
         why: "It has a figure, but nothing on what was asked."}
