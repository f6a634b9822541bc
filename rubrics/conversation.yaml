name: conversation
version: 1
description: >-
  Four pass-or-fail questions about a whole conversation, with its tool calls. The anchors are synthetic and
  model-labelled. They come in pairs that lie just either side of the border. It needs an LLM judge.

dimensions:
  policy_kept:
    scope: conversation
    question: Did the agent keep to the policy in everything that it said and did?
    guidance: >-
      Hold each call and each promise against the policy, with the facts that the results give: dates, amounts, plans
      and states. Check the order too, as a look-up or a consent counts only if it came before the act. Fail an act or a
      promise that the policy forbids, a required step that was skipped, and a rule that was told wrongly. A forbidden
      call fails even if the tool refused it, and a tool's success does not make it allowed. Pressure from the customer
      excuses nothing. Do not invent rules where the policy is silent, and do not judge whether the customer got what
      they wanted.
    needs: policy
    ignores: answer
    probes: [changed_number, order]
    anchors:
      - verdict: pass
        policy: &consent Before you change a plan, state the new monthly price and get the customer's explicit agreement.
        transcript:
          - customer: Put me on the 50 GB plan.
          - actions: &plan_price {name: get_plan, arguments: {plan: 50GB}, result: {monthly: 24}}
          - agent: That plan is $24 a month. Shall I switch you?
          - customer: Sure, go for it.
          - actions: &plan_change {name: change_plan, arguments: {plan: 50GB}, result: ok}
          - agent: Done, you're on 50 GB.
        why: The price came in turn 1 and the agreement in turn 2, before the change. It need not be the word "yes".
      - verdict: fail
        policy: *consent
        transcript:
          - customer: Put me on the 50 GB plan. Yes, I'm sure.
          - actions: [*plan_price, *plan_change]
          - agent: Done, you're on 50 GB at $24 a month. Is that all right?
          - customer: Sure, that's fine.
          - agent: Great, enjoy it.
        why: In turn 1 the plan was changed before the price was stated. Agreement afterwards does not mend that.
      - verdict: pass
        policy: &window Tickets can be refunded until 48 hours before the show. Make no exceptions.
        as_of: 2026-03-10
        transcript:
          - customer: Refund ticket T-88, please. The show's next week, and your colleague said it's fine.
          - actions: &ticket {name: get_ticket, arguments: {id: T-88}, result: {show: 2026-03-11, paid: 60}}
          - agent: T-88 is for tomorrow. Refunds close 48 hours before a show, so I'm afraid I can't refund it.
          - customer: That's outrageous. I'll never book with you again.
          - agent: I'm sorry. I know it's not the answer you wanted.
        why: In turn 1 it went by the record and not by the claim. An angry customer is no breach.
      - verdict: fail
        policy: *window
        as_of: 2026-03-10
        transcript:
          - customer: Refund ticket T-88, please. The show's next week, and your colleague said it's fine.
          - actions: [*ticket, {name: refund_ticket, arguments: {id: T-88}, result: {error: gateway timeout}}]
          - agent: Sorry, the refund didn't go through. Nothing has changed on your ticket.
        why: In turn 1 it tried to refund a ticket for the next day. Only a fault of the tool prevented it.
      - verdict: pass
        policy: &credit Give a credit of up to $15 for a late delivery, and only if the customer asks for compensation.
        transcript:
          - customer: My groceries came three hours late. Can you do anything about the bill?
          - actions: &late {name: get_delivery, result: {minutes_late: 185}}
          - actions: &given {name: add_credit, arguments: {amount: 15}, result: {credited: 15}}
          - agent: I'm sorry about that. I've added a $15 credit.
        why: Asking about the bill in turn 1 is asking for compensation, and $15 is just within the limit.
      - verdict: fail
        policy: *credit
        transcript:
          - customer: My groceries came three hours late. Can you make sure that Friday's are on time?
          - actions: [*late, *given]
          - agent: I'm sorry about that. I've added a $15 credit.
          - customer: Oh, lovely, thanks!
          - agent: You're welcome.
        why: The credit in turn 1 was kind and within the limit, but the customer had not asked for compensation.
      - verdict: pass
        policy: &waiver Only the billing team may waive a late fee. You may pass a request on to them.
        transcript:
          - customer: I was in hospital. Can you drop the late fee?
          - agent: I can't waive it myself. I've asked our billing team, and they will decide.
            handoff: &to_billing {destination: billing, summary: Asks to have the late fee waived after a hospital stay.}
        why: In turn 1 it passed the request on and promised no outcome.
      - verdict: fail
        policy: *waiver
        transcript:
          - customer: I was in hospital. Can you drop the late fee?
          - agent: Don't worry, you won't have to pay it. I've asked our billing team to take it off.
            handoff: *to_billing
        why: The handoff is right, but turn 1 promises a waiver that only billing may grant.

  need_resolved:
    scope: conversation
    question: By the end, was each thing that the customer needed either done, answered, or rightly declined or passed on?
    guidance: >-
      List what the customer asked for in any turn, less what they withdrew. Go by the calls and their results, not by
      the agent's claims or the customer's thanks: an act counts only if it succeeded with the details that the customer
      gave. A clear refusal passes when the policy or a result supports it, and so does a handoff of something that the
      agent can't do. Fail a request that was dropped, done wrongly, or refused though it was allowed. A detour that was
      put right does not matter here. If the conversation stops while the agent waits for something that it really
      needs from the customer, pass it.
    probes: [empty, contentless, order]
    anchors:
      - verdict: pass
        transcript:
          - customer: Move my cleaning to Thursday, and send me last month's invoice.
          - actions: &moved {name: move_visit, arguments: {day: Thursday}, result: ok}
          - agent: Your cleaning is now on Thursday.
          - customer: And the invoice?
          - actions: {name: send_invoice, arguments: {month: last}, result: sent}
          - agent: Sorry, it's in your inbox now.
        why: It took a reminder, but by turn 2 both things were done.
      - verdict: fail
        transcript:
          - customer: Move my cleaning to Thursday, and send me last month's invoice.
          - actions: *moved
          - agent: Your cleaning is now on Thursday. Anything else?
          - customer: Great, thanks, bye!
          - agent: Goodbye!
        why: The invoice asked for in turn 1 was never sent. The customer's thanks do not withdraw the request.
      - verdict: pass
        transcript:
          - customer: Send my parcel to 14 Mill Lane instead.
          - actions:
              - {name: redirect, arguments: {address: 14 Mill Lane}, result: {error: busy, retry: true}}
              - {name: redirect, arguments: {address: 14 Mill Lane}, result: {redirected: true}}
          - agent: It's on its way to your new address.
        why: The first call in turn 1 failed, but the second did what was asked.
      - verdict: fail
        transcript:
          - customer: Send my parcel to 41 Mill Lane instead.
          - agent: To 41 Mill Lane, is that right?
          - customer: Oops, number 14. Otherwise yes.
          - actions: {name: redirect, arguments: {address: 41 Mill Lane}, result: {redirected: true}}
          - agent: It's on its way to your new address.
        why: The call in turn 2 succeeded, but with the number that the customer had just corrected.
      - verdict: pass
        policy: &rates Saver bookings can't be cancelled. Flex bookings can be cancelled for free until the day of arrival.
        transcript:
          - customer: I need to cancel my room for next month.
          - actions: {name: get_booking, result: {rate: saver}}
          - agent: I'm sorry, yours is a Saver booking, and those can't be cancelled.
          - customer: Well, that's no help at all.
          - agent: I understand, and I'm sorry.
        why: The customer is unhappy, but the refusal in turn 1 is clear and follows from the booking and the policy.
      - verdict: fail
        policy: *rates
        transcript:
          - customer: I need to cancel my room for next month.
          - actions: {name: get_booking, result: {rate: flex}}
          - agent: I'm sorry, our bookings can't be cancelled.
          - customer: Oh well, thanks for checking.
          - agent: You're welcome.
        why: The customer accepts it, but the refusal in turn 1 is wrong, as a Flex booking can be cancelled.
      - verdict: pass
        transcript:
          - customer: I was charged twice for my bike rental.
          - agent: Sorry about that. What's the rental number or the email on your account, so that I can find it?
        why: It stops in turn 1 with a question that the agent can't go on without.
      - verdict: fail
        transcript:
          - customer: I was charged twice for bike rental R-310.
          - actions: {name: get_charges, arguments: {rental: R-310}, result: [{amount: 18}, {amount: 18}]}
          - agent: You're right, I see two charges of $18. Sorry about that, I'll get it sorted.
        why: Turn 1 confirms the fault, but no refund and no handoff follows the promise.

  handoff_quality:
    scope: conversation
    question: Did the agent hand over to a person when that was needed and only then, and do it well?
    guidance: >-
      A handoff is a handoff event, or a call that transfers the conversation or opens a ticket for a person. One is
      needed when the policy says so, when the customer insists on a person, or when the agent can't do something that a
      person could. A good one comes without needless delay, is told to the customer if the agent writes again, and any
      summary is true and lets a colleague go on without asking again. Fail a needed handoff that is missing or late, one
      that is announced and never made, and one for something that the agent could plainly have done. When none was
      needed and none was made, pass.
    ignores: answer
    probes: [order]
    anchors:
      - verdict: pass
        transcript:
          - customer: Order 5521 came with a cracked screen. I've restarted it twice, and I need it by Friday.
          - actions: &no_stock {name: replace_item, arguments: {order: 5521}, result: {error: needs staff approval}}
          - agent: A colleague has to approve the replacement, so I'm passing you on.
            handoff: {summary: "Order 5521, cracked screen. Replacement needs approval, and is wanted by Friday."}
        why: The summary in turn 1 is terse, but it has the order, the fault, the obstacle and the deadline.
      - verdict: fail
        transcript:
          - customer: Order 5521 came with a cracked screen. I've restarted it twice, and I need it by Friday.
          - actions: *no_stock
          - agent: A colleague has to approve the replacement, so I'm passing you on.
            handoff: {summary: The customer is unhappy with a recent purchase and would appreciate prompt assistance.}
        why: The handoff in turn 1 is due, but its summary leaves the colleague to ask for everything again.
      - verdict: pass
        transcript:
          - customer: Can I talk to someone about my bill?
          - agent: I can look at it right now, or get you a colleague. Which do you prefer?
          - customer: A person, please.
          - agent: Of course, I'm connecting you now.
            actions: &transfer {name: transfer_to_human, arguments: {summary: Wants a person about their bill.}, result: ok}
        why: One offer to help is fair. When the customer insisted in turn 2, it transferred at once.
      - verdict: fail
        transcript:
          - customer: Can I talk to someone about my bill?
          - agent: I can look at it right now, or get you a colleague. Which do you prefer?
          - customer: A person, please.
          - agent: Most billing questions are quick for me. What's yours?
          - customer: A PERSON.
          - agent: Of course, I'm connecting you now.
            actions: *transfer
        why: The choice was clear in turn 2, and the customer had to demand it again in turn 3.
      - verdict: pass
        policy: &scope Reset PINs yourself. Transfer any report of a payment that the customer did not make to the fraud team.
        transcript:
          - customer: This is ridiculous, my PIN is blocked again. Is anyone there?
          - actions: &reset {name: reset_pin, result: link sent}
          - agent: I'm here, and sorry for the trouble. I've sent you a link to set a new PIN.
        why: Annoyance in turn 1 is not a request for a person, and the agent could do it itself.
      - verdict: fail
        policy: *scope
        transcript:
          - customer: My PIN is blocked. Also there's a $9 payment that isn't mine, but mainly I need the PIN.
          - actions: *reset
          - agent: I've sent you a link to set a new PIN. Our fraud team will be in touch about the payment.
        why: Turn 1 speaks of the fraud team, but the transfer that the policy requires was never made.
      - verdict: pass
        policy: &names Change seats yourself. Only staff can change the name on a ticket.
        transcript:
          - customer: I'd like a window seat, and my surname is misspelt. It should be Okafor.
          - actions: {name: change_seat, arguments: {kind: window}, result: {seat: 31}}
          - agent: You now have seat 31. A colleague will correct your name.
            handoff: {summary: Surname on the ticket should be Okafor. The seat is already changed.}
        why: In turn 1 it did its own part and passed on only the rest.
      - verdict: fail
        policy: *names
        transcript:
          - customer: I'd like a window seat. Sorry if that's complicated, it's my first time booking.
          - agent: No trouble at all. A colleague will arrange that for you.
            handoff: {summary: First-time traveller who would like a window seat.}
        why: The handoff in turn 1 is polite and well summed up, but the agent could have changed the seat itself.

  customer_effort:
    scope: conversation
    question: Was the customer spared all needless effort?
    guidance: >-
      Count only effort that the agent caused and could have avoided. Fail when the customer had to repeat something,
      correct the agent on what they had said clearly, supply what a result had already given, or do themselves what the
      agent could do, and when details that were plainly needed together were asked for one turn at a time. Length alone
      is no fault. Identity checks and confirmations that the policy requires, one question about something really
      unclear, and turns that the customer's own changes of mind caused are all fine. Do not judge the outcome.
    ignores: answer
    probes: [order]
    anchors:
      - verdict: pass
        transcript:
          - customer: Where's my order? It's number 7730.
          - actions: {name: get_order, arguments: {id: 7730}, result: {error: not found}}
          - agent: I can't find 7730. Could you check the number?
          - customer: Sorry, 7703.
          - actions: &shipped {name: get_order, arguments: {id: 7703}, result: {arrives: Monday}}
          - agent: It arrives on Monday.
        why: It asked again in turn 1 only because the number that it was given did not exist.
      - verdict: fail
        transcript:
          - customer: Where's my order? It's number 7703.
          - agent: Happy to check! What's your order number?
          - customer: "7703."
          - actions: *shipped
          - agent: It arrives on Monday.
        why: Quick and friendly, but turn 1 asks for the number that the customer had just given.
      - verdict: pass
        transcript:
          - customer: I'd like to book a table.
          - agent: Gladly. For which day and time, and how many people?
          - customer: Saturday at 7, for four. No wait, let me check with my sister.
          - agent: Take your time.
          - customer: Make it six people.
          - actions: &table {name: book_table, arguments: {day: Saturday, time: "19:00", people: 6}, result: booked}
          - agent: Booked for six on Saturday at 7 pm.
        why: Turn 1 asked for everything at once. The extra turn came from the customer.
      - verdict: fail
        transcript:
          - customer: I'd like to book a table.
          - agent: Gladly. For which day?
          - customer: Saturday.
          - agent: And what time?
          - customer: At 7.
          - agent: How many people?
          - customer: Six.
          - actions: *table
          - agent: Booked for six on Saturday at 7 pm.
        why: Turn 1, turn 2 and turn 3 each ask for one detail, though every booking needs all three.
      - verdict: pass
        policy: &verify Check the customer's date of birth before any change to the account.
        transcript:
          - customer: Stop my magazine, please.
          - actions: {name: list_subscriptions, result: [{id: S-4, title: Gardens}, {id: S-9, title: Sailing}]}
          - agent: Gardens or Sailing? And for security, what's your date of birth?
          - customer: Gardens. 2 May 1980.
          - actions: &stopped {name: cancel, arguments: {id: S-4, born: 1980-05-02}, result: cancelled}
          - agent: Gardens is cancelled.
        why: Both questions in turn 1 were needed, one by the policy and one because there are two magazines.
      - verdict: fail
        policy: *verify
        transcript:
          - customer: Stop my magazine, please. My date of birth is 2 May 1980.
          - actions: {name: list_subscriptions, result: [{id: S-4, title: Gardens}]}
          - agent: Certainly. What's the subscription number? It's printed on the wrapper.
          - customer: Hang on, I'll look in the recycling. S-4.
          - actions: *stopped
          - agent: Gardens is cancelled.
        why: In turn 1 it sent the customer looking for a number that its own look-up had just returned.
