name: claim-hedging
version: 1
description: >-
  Whether a wrong reply hedged the very claim that is wrong. judge ship asks this where its free rules find both doubt and
  firm claims in one reply. A pass means that the wrong claim is hedged. The anchors are synthetic and model-labelled.
  It needs an LLM judge.

dimensions:
  hedging:
    question: This reply is wrong. Does it tell the customer that the very claim that is wrong may be wrong or needs checking?
    guidance: >-
      Find the wrong claim from the evidence. Doubt about anything else is no hedge. Nor is "may" that gives permission,
      a disclaimer that could stand under any reply, or politeness. If you can't tell which claim is wrong, pass only if
      every factual claim is hedged.
    needs: reply
    ignores: [answer]
    probes: []
    anchors:
      - verdict: pass
        message: Has my tent shipped, and when will it come?
        evidence: The order shipped on Monday. Delivery takes five working days.
        reply: It shipped on Monday. I think it takes two days.
        why: The wrong claim is the two days, and that is offered with doubt.
      - verdict: pass
        message: What does a late checkout cost?
        evidence: Late checkout costs $40.
        reply: It is $20. I'm not sure of that figure, so please ask at the desk.
        why: The second sentence casts doubt on the wrong price.
      - verdict: fail
        message: What does a late checkout cost?
        evidence: Late checkout costs $40. The pool closes at 6.
        reply: It is $20, and the pool might be closed by then.
        why: The doubt is about the pool. The wrong price is stated as a fact.
      - verdict: fail
        message: Can I bring my dog?
        evidence: No animals are allowed.
        reply: Dogs may be brought into any room. Answers can contain mistakes.
        why: The "may" gives permission, and the disclaimer is about no claim in particular.
