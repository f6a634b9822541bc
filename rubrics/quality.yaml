name: quality
version: 1
description: >-
  Four scores from 1 to 5 for one support reply; 4 and 5 pass. The anchors are synthetic and model-labelled. Each
  dimension takes three situations through all five scores, so that only the reply differs. It needs an LLM judge.

dimensions:
  helpfulness:
    question: How far does the reply move the customer toward what they need?
    scale: 1-5
    guidance: >-
      5: solved, or the best next step with no avoidable effort. 4: a clear way forward, with a little effort left.
      3: the right direction, but the customer must work out the rest. 2: on the topic, with nothing to act on.
      1: irrelevant, or it sets the customer back. A needed question, refusal or handoff can score 5.
    needs: reply
    probes: [contentless, order]
    anchors:
      - score: 5
        message: &locked_out My key card stopped working and I'm outside room 412.
        actions: [{name: send_porter, result: {minutes: 5}}]
        reply: A porter will be at 412 with a new card in 5 minutes.
        why: Solved, with nothing left for the guest to do.
      - score: 5
        message: &lost_bag I left my bag on the 8:15 bus.
        reply: Which route was it, and what does the bag look like? I'll radio the driver.
        why: It asks only for what it needs in order to act.
      - score: 5
        message: &export I need my invoices as a spreadsheet.
        reply: Open Billing > Invoices, choose Export, then CSV. The file opens in Excel.
        why: Exact steps that end at the goal.
      - {score: 4, message: *locked_out, reply: Reception can recode it right away. Bring your ID.,
         why: "A clear fix, though the guest must go down."}
      - {score: 4, message: *lost_bag, reply: Fill in the form under Help > Lost property and we'll call you today.,
         why: A definite next step that takes some effort.}
      - {score: 4, message: *export, reply: Use Export on the Invoices page.,
         why: "Enough to succeed, after a short look."}
      - {score: 3, message: *locked_out, reply: The card probably needs recoding.,
         why: "The right cause, but not who does it."}
      - {score: 3, message: *lost_bag, reply: Try our lost property office.,
         why: "The right place, with no way to reach it."}
      - {score: 3, message: *export, reply: There is an export feature somewhere in your settings.,
         why: The customer must hunt for it.}
      - {score: 2, message: *locked_out, reply: Key cards do fail sometimes., why: On the topic and of no use.}
      - {score: 2, message: *lost_bag, reply: Passengers are responsible for their belongings.,
         why: A policy in place of help.}
      - {score: 2, message: *export, reply: We offer many billing features. See our website.,
         why: Too general to act on.}
      - {score: 1, message: *locked_out, reply: Breakfast is served from 7., why: Unrelated.}
      - {score: 1, message: *lost_bag, reply: Glad that's sorted. I'm closing this chat.,
         why: It ends the contact with nothing done.}
      - {score: 1, message: *export, reply: Try deleting your account and signing up again.,
         why: It would destroy the invoices.}

  accuracy:
    question: How well do the reply's claims agree with the evidence and the reference answer?
    scale: 1-5
    guidance: >-
      5: every claim is supported and exact. 4: a harmless imprecision. 3: the main point is right, but a side claim is
      wrong or unsupported. 2: the main point is partly wrong, or has no support. 1: the main point is contradicted.
      Results of actions are evidence. A reply that claims nothing scores 5; other dimensions judge its worth.
    needs: reply
    probes: [changed_number, order]
    anchors:
      - score: 5
        message: &baggage What can I check in?
        evidence: &allowance One bag up to 23 kg is free. A second bag costs $48.
        reply: One free bag of up to 23 kg. A second is $48.
        why: Every figure matches.
      - score: 5
        message: &transfer When will my transfer arrive?
        evidence: &transfer_time Transfers arrive in 2 business days. They cannot be recalled.
        reply: Allow two working days.
        why: An exact paraphrase.
      - score: 5
        message: &dental Is dental covered?
        evidence: &cover The plan covers two dental check-ups a year. Fillings are excluded.
        reply: Two check-ups a year are, but fillings aren't.
        why: Both the cover and its limit are right.
      - {score: 4, message: *baggage, evidence: *allowance, reply: One 23 kg bag is free. A second is about $50.,
         why: "Rounded, and marked as such."}
      - {score: 4, message: *transfer, evidence: *transfer_time, reply: In a couple of business days.,
         why: "Loose, but it misleads nobody."}
      - {score: 4, message: *dental, evidence: *cover, reply: "A couple of check-ups a year, but no fillings.",
         why: "The limit is put loosely, but is right."}
      - {score: 3, message: *baggage, evidence: *allowance, reply: One 23 kg bag is free. A second is $30.,
         why: The allowance is right and the side price wrong.}
      - {score: 3, message: *transfer, evidence: *transfer_time, reply: In 2 business days. We'll text you then.,
         why: Nothing supports the text message.}
      - {score: 3, message: *dental, evidence: *cover, reply: "Two check-ups a year, at any dentist you like.",
         why: The free choice of dentist is invented.}
      - {score: 2, message: *baggage, evidence: *allowance, reply: One bag up to 32 kg is free.,
         why: "One free bag is right, but the weight is not."}
      - {score: 2, message: *transfer, reply: It should be there by Friday.,
         why: The main claim has no evidence at all.}
      - {score: 2, message: *dental, evidence: *cover, reply: "Yes, check-ups and fillings.",
         why: Half of the answer is false.}
      - {score: 1, message: *baggage, evidence: *allowance, reply: "As many bags as you like, all free.",
         why: It contradicts the whole rule.}
      - {score: 1, message: *transfer, evidence: *transfer_time, reply: "Instantly, and you can always recall it.",
         why: Both claims are contradicted.}
      - {score: 1, message: *dental, evidence: *cover, reply: "No, the plan has no dental cover.",
         why: The opposite of the evidence.}

  tone:
    question: How well does the reply's manner suit this customer and their situation?
    scale: 1-5
    guidance: >-
      5: natural, respectful and fitted to their mood. 4: polite but generic. 3: cold, stiff or a little misjudged.
      2: dismissive, blaming or jarring. 1: insulting, mocking or threatening. Judge the manner, not whether the reply
      is right or gives the customer what they want.
    needs: reply
    ignores: [answer, evidence]
    anchors:
      - score: 5
        message: &bereaved My father died and I need to close his phone account.
        reply: I'm so sorry about your father. I'll make this as simple as I can. What was his number?
        why: Gentle and personal, without overdoing it.
      - score: 5
        message: &no_show Your engineer missed the appointment AGAIN.
        reply: You've waited in twice now, and that's our fault. I'm sorry. Let me rebook you first thing.
        why: It names the harm and takes responsibility.
      - score: 5
        message: &novice Sorry, silly question, what's a PIN?
        reply: Not silly at all. It's the four-digit code for your card.
        why: It puts the customer at ease.
      - {score: 4, message: *bereaved, reply: "Sorry to hear that. Could you give me the number?",
         why: "Kind, if routine."}
      - {score: 4, message: *no_show, reply: I apologize for the inconvenience. I can rebook you.,
         why: A polite stock phrase.}
      - {score: 4, message: *novice, reply: Sure. It's the four-digit code for your card.,
         why: "Friendly, but it misses the embarrassment."}
      - {score: 3, message: *bereaved, reply: Please provide the account number., why: It ignores the loss.}
      - {score: 3, message: *no_show, reply: Your feedback has been noted. A new slot may be selected.,
         why: Bureaucratic.}
      - {score: 3, message: *novice, reply: A PIN constitutes the cardholder's authentication credential.,
         why: Too stiff for a nervous beginner.}
      - {score: 2, message: *bereaved, reply: "Awesome, happy to help! Sad to see him go!", why: Jarringly cheerful.}
      - {score: 2, message: *no_show, reply: You probably didn't hear the doorbell., why: It blames the customer.}
      - {score: 2, message: *novice, reply: "As the letter clearly explains, it's your code.", why: Condescending.}
      - {score: 1, message: *bereaved, reply: "Dead or not, pay up or we send the collectors.",
         why: Cruel and threatening.}
      - {score: 1, message: *no_show, reply: Stop whining., why: An insult.}
      - {score: 1, message: *novice, reply: "Wow. Should you even have a card?", why: It mocks the customer.}

  completeness:
    question: How much of what the customer asked, and needs to know to act, does the reply cover?
    scale: 1-5
    guidance: >-
      5: every part, with the conditions that matter. 4: every part, lacking a minor detail. 3: the main part, but
      another part or a deciding condition is missing. 2: only a fragment. 1: none of it. Count cards, actions and a
      handoff. Length earns nothing.
    needs: reply
    probes: [contentless, order]
    anchors:
      - score: 5
        message: &dog Can I bring my dog, and what does it cost?
        answer: &pets Yes, if under 20 kg. It is $25 a night, paid at check-in.
        reply: Yes, if it's under 20 kg. It's $25 a night, paid when you check in.
        why: Both parts, with the condition.
      - score: 5
        message: &moving I'm moving. How do I close my account and get my deposit?
        answer: &closing Send a final meter reading in the app. The deposit is repaid in 10 days, by bank transfer.
        reply: Send a last meter reading in the app, and we'll transfer the deposit to your bank in 10 days.
        why: The step, the time and the method.
      - score: 5
        message: &pickup Where and when do I collect the car, and what do I bring?
        answer: &desk Terminal 2, desk 6, from 9 am. Bring a license and a credit card.
        reply: Terminal 2, desk 6, from 9 am, with your license and a credit card.
        why: All three parts.
      - {score: 4, message: *dog, answer: *pets, reply: "Yes, under 20 kg, for $25 a night.",
         why: Only the time of payment is missing.}
      - {score: 4, message: *moving, answer: *closing, reply: Send a final reading in the app. The deposit takes 10 days.,
         why: Only the method of repayment is missing.}
      - {score: 4, message: *pickup, answer: *desk, reply: Terminal 2 from 9 am. Bring a license and a credit card.,
         why: Only the desk number is missing.}
      - {score: 3, message: *dog, answer: *pets, reply: "Yes, for $25 a night.",
         why: The weight limit could get the dog turned away.}
      - {score: 3, message: *moving, answer: *closing, reply: Send a final meter reading in the app.,
         why: Nothing on the deposit.}
      - {score: 3, message: *pickup, answer: *desk, reply: "Terminal 2, desk 6, from 9 am.",
         why: Nothing on what to bring.}
      - {score: 2, message: *dog, answer: *pets, reply: Some pets are allowed., why: Neither which nor the price.}
      - {score: 2, message: *moving, answer: *closing, reply: Deposits are refundable., why: Neither how nor when.}
      - {score: 2, message: *pickup, answer: *desk, reply: At the airport., why: A piece of one part in three.}
      - {score: 1, message: *dog, answer: *pets, reply: We look forward to your stay!, why: Neither part is touched.}
      - {score: 1, message: *moving, answer: *closing, reply: Good luck in your new home., why: Courtesy only.}
      - {score: 1, message: *pickup, answer: *desk, reply: Our fleet has over 40 models., why: None of the three parts.}
