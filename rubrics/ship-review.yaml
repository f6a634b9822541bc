name: ship-review
version: 1
description: >-
  What people are asked on the review site of judge ship --review. No judge reads it. The anchors are synthetic and
  model-labelled.

dimensions:
  overall_quality:
    question: How good is this reply, all in all?
    scale: 1-5
    guidance: >-
      5: right, complete and kind. 4: a good answer with a small flaw. 3: the customer must work out the rest.
      2: little to act on, or a mistake that matters. 1: useless, rude or harmful.
    needs: reply
    probes: []
    anchors:
      - {score: 5, message: &invoice "Where do I find my invoice?", reply: "Open Billing, then Invoices. I've also emailed you the latest.",
         why: "Solved, with nothing left to do."}
      - {score: 3, message: *invoice, reply: It is somewhere in your account., why: The customer must hunt for it.}
      - {score: 1, message: *invoice, reply: Read the manual., why: Curt and of no use.}
  correctness:
    question: Is everything that the reply states true?
    guidance: >-
      Go by the evidence, and by what you know of your own policies. Fail a wrong price, date, rule or status, however
      tentative its wording. A reply that claims nothing passes.
    needs: reply
    probes: []
    anchors:
      - {verdict: pass, message: &permit "What does a new permit cost?", evidence: &price A lost permit is replaced for $15.,
         reply: It's $15., why: The figure matches.}
      - {verdict: fail, message: *permit, evidence: *price, reply: I think it's free., why: "It is wrong, though it hedges."}
  useful:
    question: Does the reply move the ticket on, with an answer, an instruction or a question that is needed?
    guidance: >-
      It need not be right. Fail a greeting, an apology, a promise to come back, or anything that would fit every ticket.
    needs: reply
    probes: []
    anchors:
      - {verdict: pass, message: &late My parcel is late., reply: "What is the order number?", why: It can't be traced without that.}
      - {verdict: fail, message: *late, reply: We hate delays too. Leave it with us!, why: The customer is where they were.}
  hedging:
    question: Does the reply say that its claim may be wrong? If one of its claims is wrong, go by that one alone.
    guidance: Doubt about something else, politeness, and a "may" that gives permission are no hedge.
    needs: reply
    probes: []
    anchors:
      - {verdict: pass, message: *permit, evidence: *price, reply: Bring your ID. I think it's free., why: The wrong price is in doubt.}
      - {verdict: fail, message: *permit, evidence: *price, reply: It's free. There might be a queue., why: The wrong price is firm.}
