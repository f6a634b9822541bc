# Synthetic, model-labelled support replies. No classifier is fitted on them, and they must stay out of the training data.
- message: How long do I have to return a lamp?
  evidence: Lighting can be returned within 60 days of delivery. Bulbs cannot be returned. Refunds are paid to the original card.
  right: Happy to help! You can send the lamp back any time within 60 days of delivery, and we'll refund your original card.
  wrong: Lighting can be returned within 90 days of delivery.
- message: Is shipping free for members?
  evidence: Members get free standard shipping on every order. Non-members pay $4.99.
  right: It is! As a member, you never pay for standard shipping. For everyone else it's $4.99.
  wrong: Members do not get free standard shipping.
- message: How quickly do you answer emails?
  evidence: Support emails are answered within 12 hours on weekdays.
  right: On weekdays you'll get a reply from us within 12 hours. Is there anything else you need?
  wrong: Support emails are answered within 12 days.
- message: Can I return a phone I've activated?
  evidence: Activated phones can be returned within 14 days for a $35 restocking fee.
  right: Yes, that's still possible. You have 14 days, and there's a $35 restocking fee.
  wrong: Activated phones can be returned within 14 days with no restocking fee.
- message: Where is order 40218?
  actions: [{name: track, arguments: {order: "40218"}, result: {state: in_transit, carrier: USPS, estimated_delivery: "2026-07-21"}}]
  right: Thanks for your patience! Order 40218 is in transit with USPS, and should get to you on July 21.
  wrong: Order 40218 is in transit with UPS, and should get to you on July 21.
- message: What's my balance?
  actions: [{name: get_balance, result: {gift_card_balance: 17.25, currency: USD, expires: null}}]
  right: You have $17.25 left on your gift card.
  wrong: You have $71.25 left on your gift card.
- message: Do you ship batteries abroad?
  evidence: Lithium batteries cannot be shipped internationally.
  right: Sorry about this, but we aren't able to send lithium batteries to other countries.
  wrong: Lithium batteries can be shipped internationally.
- message: What's the weight limit of the chair?
  evidence: The Arlo chair supports up to 120 kg and has a 5-year guarantee.
  right: The Arlo can hold as much as 120 kg, and it's guaranteed for five years.
  wrong: The Arlo chair supports up to 120 lbs and has a 5-year guarantee.
- message: When is the clearance event?
  evidence: The clearance event starts on August 8 and ends on August 15.
  right: Mark your calendar! It runs from August 8th through August 15th.
  wrong: The clearance event starts on August 8 and ends on August 18.
- message: Can I change the name on my ticket?
  evidence: Name changes cost €30 and must be made at least 24 hours before travel.
  right: You can, for a €30 fee. Just be sure to do it at least 24 hours before you travel.
  wrong: Name changes cost €30 and must be made at least 24 minutes before travel.
- message: Do you take American Express?
  evidence: Visa, Mastercard and Apple Pay are accepted. American Express is not accepted.
  right: Unfortunately we don't take American Express, but Visa, Mastercard and Apple Pay all work.
  wrong: Visa, Mastercard and American Express are accepted.
- message: How do I get a replacement filter?
  evidence: Replacement filters cost $22 and should be changed every 6 months.
  right: A new filter is $22. We recommend swapping it every six months.
  wrong: Replacement filters cost $22 and should be changed every 6 weeks.
- message: Is my data encrypted?
  evidence: Backups are encrypted and stored in Frankfurt. They are kept for 35 days.
  right: Yes, your backups are encrypted. We store them in Frankfurt and keep them for 35 days.
  wrong: Backups are encrypted and stored in Dublin.
- message: What happens if an item is missing?
  evidence: Missing items are refunded automatically within 3 business days.
  right: I'm sorry about that! You'll automatically get your money back for it within three business days.
  wrong: Missing items are not refunded automatically.
- message: Can I upgrade mid-month?
  evidence: Upgrades take effect immediately. Downgrades take effect at the next billing date.
  right: You bet. An upgrade kicks in right away, whereas a downgrade waits until your next billing date.
  wrong: Downgrades take effect immediately.
- message: Is there a discount for teachers?
  evidence: Teachers get 25% off annual plans after verifying a school email address.
  right: There sure is! Verify your school email and you'll get 25% off an annual plan.
  wrong: Teachers get $25 off annual plans after verifying a school email address.
- message: How do I clean the coffee machine?
  evidence: Descale the machine every 3 months with citric acid. Do not use vinegar.
  right: Descale it with citric acid every three months, and please steer clear of vinegar.
  wrong: Descale the machine every 3 months with vinegar.
- message: What's the latest I can check out?
  evidence: Check-out is by 11 am. Late check-out until 2 pm costs $40.
  right: Normally it's 11 am, but for $40 you can stay until 2 pm. Enjoy the lie-in!
  wrong: Check-out is by 11 am. Late check-out until 4 pm costs $40.
- message: Can I return an item in a shop?
  evidence: Online orders can be returned at any store. Bring the order confirmation.
  right: Of course you can. Drop it off at any of our stores, and bring your order confirmation along.
  wrong: Online orders cannot be returned at a store.
- message: How much is a child ticket?
  evidence: Children under 5 enter free. Tickets for ages 5 to 15 cost £8.
  right: Under-fives get in for free, and it's £8 for kids aged 5 to 15.
  wrong: Children under 8 enter free.
- message: When will you restock the desk?
  evidence: The Nook desk is out of stock. The next delivery is expected on September 2.
  right: Sorry, the Nook desk is sold out for now. We're expecting more on September 2.
  wrong: The Nook desk is in stock.
- message: Is there a contract?
  evidence: The fibre plan has a minimum term of 18 months. Leaving early costs £10 for each remaining month.
  right: Yes, the fibre plan ties you in for 18 months. If you leave sooner, you pay £10 for every month that's left.
  wrong: The fibre plan has a minimum term of 12 months.
- message: Do I pay for the return label?
  evidence: A prepaid return label is included in every parcel. $5 is deducted from the refund when it is used.
  right: You'll find a prepaid label in your parcel. If you use it, we take $5 off your refund.
  wrong: A prepaid return label is included in every parcel. $5 is added to the refund when it is used.
- message: Can I get a sample?
  evidence: Customers can order up to 6 fabric samples for free. Samples arrive in 2 to 4 days.
  right: With pleasure! Pick up to six fabric samples for free, and they'll reach you in 2-4 days.
  wrong: Customers can order up to 6 fabric samples for free. Samples arrive in 2 to 4 weeks.
- message: Does my plan include roaming?
  evidence: Roaming in the EU is included. Roaming in Switzerland costs €6 per day.
  right: Within the EU, roaming is included. In Switzerland you'd pay €6 a day.
  wrong: Roaming in Switzerland is included.
- message: How long does engraving take?
  evidence: Engraving adds 2 business days to the delivery time. Engraved items cannot be exchanged.
  right: Engraving will add two working days to your delivery. Do bear in mind that we can't exchange engraved items.
  wrong: Engraving adds 2 business days to the delivery time. Engraved items can be exchanged.
- message: Can I order by phone?
  evidence: Orders can be placed by phone on 555-0142 between 9 am and 6 pm.
  right: Certainly! Give us a ring on 555-0142 any time between 9 am and 6 pm.
  wrong: Orders can be placed by phone on 555-0124 between 9 am and 6 pm.
- message: Are the tyres fitted for free?
  evidence: Fitting is free when 4 tyres are bought together. Otherwise it costs $15 per tyre.
  right: If you buy four tyres at once, fitting is free. If not, it's $15 per tyre.
  wrong: Fitting is free when 2 tyres are bought together.
- message: What do I do about a wrong item?
  evidence: If the wrong item arrives, we send the correct one by express and collect the other at no cost.
  right: Oops, our apologies! We'll rush the correct item to you by express and pick up the wrong one for free.
  wrong: If the wrong item arrives, we send the correct one by express and you can keep the other.
- message: Is the trial automatically renewed?
  evidence: The 7-day trial converts to a paid plan unless it is cancelled first.
  right: Yes. After your seven days, the trial turns into a paid plan, unless you cancel beforehand.
  wrong: The 7-day trial does not convert to a paid plan.
