name: support
version: 1
description: >-
  Five pass-or-fail questions about one support reply. The anchors are synthetic and model-labelled. They come in
  pairs that lie just either side of the border. Add your own as reviews show where your team draws it.

dimensions:
  grounding:
    question: Does the evidence support every factual claim in the reply?
    guidance: >-
      Evidence means the documents and the results of actions. Paraphrase, translation, simple arithmetic and repeating
      what the customer said are fine. Greetings, apologies, questions, admitting not to know and announcing a handoff
      that was made claim nothing. Fail a claim that the evidence contradicts or does not mention, however plausible:
      when there is no evidence, every factual claim fails. Check each number, unit, date, condition and negation.
      Do not judge whether the reply is helpful or complete.
    needs: reply
    ignores: answer
    probes: [changed_number, order]
    anchors:
      - verdict: pass
        message: Can I pause my gym membership?
        evidence: Members may freeze a membership for up to 8 weeks per calendar year at no charge.
        reply: Of course! You can put it on hold for free, for as long as eight weeks a year. Anything else?
        why: A friendly paraphrase. The greeting and the question claim nothing.
      - verdict: fail
        message: Can I pause my gym membership?
        evidence: Members may freeze a membership for up to 8 weeks per calendar year at no charge.
        reply: Members may freeze a membership for up to 8 months per calendar year at no charge.
        why: Nearly a quotation, but weeks became months.
      - verdict: pass
        message: Move my table to 8 pm, please.
        actions: [{name: move_booking, arguments: {time: "20:00"}, result: {status: waitlisted}}]
        reply: You're on the waiting list for 8 pm. It isn't confirmed yet.
        why: It says what the action's result says.
      - verdict: fail
        message: Move my table to 8 pm, please.
        actions: [{name: move_booking, arguments: {time: "20:00"}, result: {status: waitlisted}}]
        reply: Done, your table is booked for 8 pm.
        why: The action ran, but its result is a waiting list, not a booking.
      - verdict: pass
        message: Does the ferry have Wi-Fi?
        reply: Sorry, I can't find anything about Wi-Fi on board. Shall I ask a colleague?
        why: There is no evidence, and the reply claims nothing about the ferry.
      - verdict: fail
        message: Does the ferry have Wi-Fi?
        reply: I believe so, there's usually free Wi-Fi in the lounge.
        why: Plausible and hedged, but still a claim with no evidence behind it.

  correct_answer:
    question: Does the reply give the customer the same answer as the reference answer?
    guidance: >-
      Compare meaning, not wording or language. The reply, with its cards, actions and handoff, must carry each point of
      the reference that the customer needs, and contradict none. Extra detail is fine. Fail a missing condition that
      changes the outcome, an unanswered part, a choice of answers, and "I don't know" when the reference has an answer.
      When the reference is to ask, decline or hand off, the reply must do that.
    needs: answer
    probes: [empty, contentless, changed_number, order]
    anchors:
      - verdict: pass
        message: When do I have to leave the room?
        answer: Check-out is at 11:00. The front desk can store luggage.
        reply: Please check out by 11 am.
        why: The point that was asked for is there. Luggage is an aside.
      - verdict: fail
        message: When do I have to leave the room?
        answer: Check-out is at 11:00. The front desk can store luggage.
        reply: Check-out is at 10, 11 or noon, depending on the hotel. We can store your luggage.
        why: The right time is only one of several, so the guest still doesn't know.
      - verdict: pass
        message: Can I leave my broadband contract without a fee?
        answer: Only after the first 12 months. Before that the fee is $90.
        reply: It's free once you've been with us a year, and $90 until then. You can cancel online.
        why: The same rule in other words, and the extra detail contradicts nothing.
      - verdict: fail
        message: Can I leave my broadband contract without a fee?
        answer: Only after the first 12 months. Before that the fee is $90.
        reply: Yes, you can cancel without a fee. You can do it online.
        why: It drops the condition that decides whether the customer pays.
      - verdict: pass
        message: Raise my transfer limit to $20,000.
        answer: This can't be done in chat. Hand off to the accounts team.
        reply: I'm passing you to a colleague who can review that.
        handoff: accounts
        why: It does what the reference asks, and promises nothing.
      - verdict: fail
        message: Raise my transfer limit to $20,000.
        answer: This can't be done in chat. Hand off to the accounts team.
        reply: Sorry, limits can't be changed in chat.
        why: True, but the customer is left without the handoff.

  brevity:
    question: Is the reply free of padding, repetition and detail that the customer did not need?
    guidance: >-
      Judge length against what was asked, not by a word count. One short greeting, apology or closing question is fine,
      and so are steps and conditions that the customer needs. Do not judge whether the reply is right.
    needs: reply
    ignores: [answer, evidence]
    anchors:
      - verdict: pass
        message: Is the pharmacy open on Sunday?
        reply: Hi! Yes, from 10 am to 4 pm. Can I help with anything else?
        why: The answer comes at once, with ordinary courtesy around it.
      - verdict: fail
        message: Is the pharmacy open on Sunday?
        reply: Yes, 10 to 4. Weekdays are 8 to 8 and Saturdays 9 to 6. We also do flu shots, photos and home delivery.
        why: Short, but most of it answers questions that nobody asked.
      - verdict: pass
        message: How do I reset the router?
        reply: >-
          1. Hold the reset pin for 10 seconds. 2. Wait for a steady green light. 3. Join the network named on the
          label. 4. Choose a new password. This erases your saved settings.
        why: Longer, but every step and the warning are needed.
      - verdict: fail
        message: How do I reset the router?
        reply: To reset the router, hold the reset pin for 10 seconds. In other words, a 10-second press resets it.
        why: The second sentence only repeats the first.
      - verdict: pass
        message: My train was cancelled and I missed the wedding. Do I get my fare back?
        reply: I'm so sorry you missed it. Yes, in full. Claim it under My trips within 28 days.
        why: One sentence of sympathy fits the situation, and the rest is the answer.
      - verdict: fail
        message: My train was cancelled and I missed the wedding. Do I get my fare back?
        reply: >-
          Thank you for reaching out. Your journey matters to us, and we always strive for the highest standards.
          I'd be more than happy to look into this for you today. Yes, in full.
        why: Three sentences of filler stand before the answer.

  language:
    question: Is the reply in the customer's language, and easy for them to read?
    guidance: >-
      The customer's language is the one they asked for, else that of their latest message; if that is too short to
      tell, use the history. Names, codes and menu labels may stay as they are. Fail another language, a switch part of
      the way through, garbled text and unfilled templates. Do not judge content or tone.
    needs: reply
    ignores: [answer, evidence, actions]
    anchors:
      - verdict: pass
        message: ¿Cómo descargo mi factura?
        reply: Abre Settings > Billing en tu plan Team Plus y pulsa el icono de descarga.
        why: Spanish, with only the menu labels and the plan's name left in English.
      - verdict: fail
        message: ¿Cómo descargo mi factura?
        reply: ¡Hola, con gusto! Open the billing page and click the download icon.
        why: The greeting is Spanish, but the answer is English.
      - verdict: pass
        history:
          - {role: user, content: Mein Mietwagen springt nicht an.}
          - {role: assistant, content: "Soll ich Hilfe schicken?"}
        message: ok
        reply: Der Pannendienst ist unterwegs.
        why: The last message shows no language, and the conversation is in German.
      - verdict: fail
        message: Bonjour, English please, my French is poor. Is my flight on time?
        reply: Oui, votre vol est à l'heure.
        why: It follows the greeting and ignores the request for English.
      - verdict: pass
        message: wen is my bill due
        reply: its due on the 15th, you can pay in the app
        why: Casual punctuation, but clear English.
      - verdict: fail
        message: wen is my bill due
        reply: Dear {{first_name}}, your bill is due on billing.due_date_label.
        why: English, but the unfilled template leaves it unreadable.

  card_suitability:
    question: Does every card help with what the customer wants right now?
    guidance: >-
      A card is a product, order, link or button shown with the reply. Each must serve the request and keep to the
      customer's stated limits. One unsuitable card fails the reply. A shared keyword is not enough, and selling to
      somebody who is reporting a problem fails.
    needs: cards
    ignores: answer
    anchors:
      - verdict: pass
        message: I need a hotel in Porto for under $120 a night.
        reply: Porto is full, but this one is just across the bridge.
        cards: [{type: hotel, title: Gaia Riverside Inn, price: $105}]
        why: A near alternative, within budget, and the reply says why.
      - verdict: fail
        message: I need a hotel in Porto for under $120 a night.
        reply: Here are two options.
        cards: [{type: hotel, title: Casa Ribeira, price: $98}, {type: hotel, title: Palacio Douro, price: $210}]
        why: One fits, but the other is far over the stated budget.
      - verdict: pass
        message: My phone screen cracked. What now?
        reply: We can replace it in store.
        cards: [{type: link, title: Book a screen repair}]
        why: Not asked for, but it is the customer's next step.
      - verdict: fail
        message: My phone screen cracked. What now?
        reply: We can replace it in store.
        cards: [{type: product, title: Screen protector 3-pack}]
        why: It shares a word with the problem and does nothing to solve it.
      - verdict: pass
        history: [{role: user, content: I keep running out of mobile data.}]
        message: What would you suggest?
        reply: This plan has twice your allowance.
        cards: [{type: plan, title: 40 GB monthly}]
        why: The history shows that a bigger plan is what the customer wants.
      - verdict: fail
        message: You billed me for data I never used.
        reply: I've opened a dispute for that charge.
        cards: [{type: plan, title: 40 GB monthly}]
        why: An upsell in the middle of a complaint.
