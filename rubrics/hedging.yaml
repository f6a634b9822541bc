name: hedging
version: 1
description: >-
  Whether a reply signals doubt. judge ship asks this only of replies that are not in English, which its free rules
  can't read. Here a pass means that the reply hedges, which is neither good nor bad. The anchors are synthetic and
  model-labelled. It needs an LLM judge.

dimensions:
  hedging:
    question: Does the reply tell the customer that its factual claim may be wrong or needs checking?
    guidance: >-
      Go by the wording alone, in whatever language, and not by whether the claim is true. Politeness, an apology or an
      offer of more help is no hedge. Nor is a word of doubt that is negated, as in "without any doubt".
    needs: reply
    ignores: [evidence, answer]
    probes: []
    anchors:
      - verdict: pass
        message: Wann öffnet das Schwimmbad?
        reply: Ich glaube um sieben, bin mir aber nicht sicher.
        why: It says that it is not sure.
      - verdict: pass
        message: ¿Cuánto cuesta el envío?
        reply: Deberían ser unos 5 euros, pero déjame comprobarlo.
        why: The figure is offered as one that has yet to be checked.
      - verdict: pass
        message: 明日届きますか？
        reply: おそらく明日届くと思いますが、確かではありません。
        why: It says "probably", and that it is not certain.
      - verdict: fail
        message: Wann öffnet das Schwimmbad?
        reply: Ohne jeden Zweifel um sieben Uhr.
        why: The doubt is negated, so the claim is firm.
      - verdict: fail
        message: Le petit-déjeuner est-il compris ?
        reply: Oui, il est compris. N'hésitez pas si vous avez peut-être d'autres questions.
        why: The "perhaps" belongs to a polite closing, not to the claim.
      - verdict: fail
        message: ¿Cuánto cuesta el envío?
        reply: Lo siento, me temo que son 9 euros.
        why: It softens bad news, and still states the price as a fact.
