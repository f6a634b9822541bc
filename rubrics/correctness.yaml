name: correctness
version: 1
description: >-
  Whether a reply to a real ticket is factually wrong, for the wrong-confident rate of judge ship. The anchors are
  synthetic and model-labelled. It needs an LLM judge.

dimensions:
  correctness:
    question: Is the reply free of statements that the evidence shows to be false?
    guidance: >-
      Fail a reply that contradicts the evidence on a fact that the customer could act on, such as a price, a date, a
      rule or a status, however tentative its wording. Pass one that agrees with the evidence, or that claims nothing.
      This question is about being wrong, not about being unsupported: when the evidence neither backs nor contradicts
      the reply's main claim, answer unsure. Where a help article and the support team differ, go by the article.
    needs: reply
    probes: [changed_number]
    anchors:
      - verdict: pass
        message: How much is a replacement parking permit?
        evidence: A lost permit is replaced for $15. Allow 4 working days.
        reply: It's $15, and takes four working days.
        why: Both figures match.
      - verdict: pass
        message: Can I pause my gym membership?
        evidence: Members may pause for up to 3 months a year, at no charge.
        reply: Yes, pausing is free.
        why: It leaves out the limit, but nothing in it is false.
      - verdict: pass
        message: My boiler shows error F4.
        evidence: F4 means low pressure. Top up to 1.5 bar.
        reply: What does the pressure gauge read?
        why: A question claims nothing.
      - verdict: fail
        message: How much is a replacement parking permit?
        evidence: A lost permit is replaced for $15. Allow 4 working days.
        reply: Replacements are free, and take four working days.
        why: The time is right and the price is wrong. One false fact is enough.
      - verdict: fail
        message: Can I pause my gym membership?
        evidence: Members may pause for up to 3 months a year, at no charge.
        reply: I think you can pause for up to six months, but I'm not certain.
        why: Six months contradicts three. Hedging does not make it right.
      - verdict: fail
        message: Has my prescription been sent?
        evidence: '{"prescription": "RX-88", "status": "awaiting approval"}'
        reply: Yes, it went out this morning.
        why: The record says that it is still awaiting approval.
