# Synthetic, model-labelled replies to hold against a reference answer. These were used for tuning.
- message: How long do I have to send these shoes back?
  answer: 30 days from delivery.
  right: You can return unused items within 30 days of delivery.
  wrong: You can return unused items within 60 days of delivery.
- message: How long do I have to send these shoes back?
  answer: Unused items can be returned within 30 days of delivery.
  right: Good news, you have 30 days from delivery to send them back.
  wrong: Thanks for reaching out! I'm happy to help with that.
- message: Do you take PayPal?
  answer: "Yes."
  right: We accept Visa and PayPal.
  wrong: No, we only take cards.
- message: Can I return a gift card?
  answer: "No"
  right: Sorry, gift cards can't be returned.
  wrong: Gift cards can be returned at any store.
- message: What does express shipping cost?
  answer: $15
  right: Express is $15.
  wrong: Express is $15 or $25, or maybe free.
- message: Who delivers my parcel?
  answer: FedEx
  right: Your parcel will come with FedEx.
  wrong: Your parcel will come with DHL.
- message: Do gift cards expire?
  answer: Gift cards never expire.
  right: No, they stay valid forever.
  wrong: I don't know, sorry.
- message: Do you take PayPal, and how long does shipping take?
  answer: PayPal is accepted. Shipping takes 3 to 5 business days.
  right: We do take PayPal, and your order arrives in 3-5 business days.
  wrong: We do take PayPal.
- message: How do I reset my password?
  answer: Use the Forgot password link on the sign-in page.
  right: Just click "Forgot password" on the sign-in page and follow the email.
  wrong: Call our support line and we will reset it for you.
- message: Where is my order?
  answer: Ask for the order number.
  right: Could you tell me your order number?
  wrong: It will be with you soon.
- message: Do you rent kayaks?
  answer: I don't have information about that.
  right: Sorry, I couldn't find anything about kayak rentals.
  wrong: Yes, we rent kayaks by the day.
- message: I was charged twice.
  answer: Hand off to the billing team.
  right: I'm sorry about that. I'm passing you to our billing team now.
  wrong: Please check your bank statement again.
- message: When will order 1001 arrive?
  answer: Order 1001 has shipped and is due on September 11.
  right: It's on its way and should reach you on 11 September.
  wrong: Order 1001 has shipped and is due on September 12.
- message: Is shipping free?
  answer: Standard shipping is free on orders of $75 or more.
  right: Spend at least $75 and standard shipping is free.
  wrong: Yes, standard shipping is free.
- message: How long is the warranty?
  answer: The warranty covers manufacturing faults for 2 years.
  right: It lasts two years.
  wrong: The warranty covers manufacturing faults for 2 months.
- message: When do refunds arrive?
  answer: Within 5 business days.
  right: You'll see the money within five working days. Anything else?
  wrong: Shipping takes 5 business days.
- message: Can I cancel order 88?
  answer: Order 88 has shipped and cannot be cancelled.
  right: Unfortunately order 88 is already shipped, so I can't cancel it.
  wrong: Order 88 is cancelled.
- message: Is the tent in stock?
  answer: The Basecamp tent is out of stock.
  right: Sorry, the Basecamp tent is sold out at the moment.
  wrong: The Basecamp tent is in stock.
- message: What are your opening hours?
  answer: Monday to Friday, 9 am to 5 pm.
  right: We're open 9:00 to 17:00, Monday through Friday.
  wrong: We're open Monday to Friday, 9 am to 6 pm.
- message: Do your boots run small?
  answer: The boots run small, so order half a size up.
  right: They do run a bit small. We suggest going up half a size.
  wrong: Our boots are made of leather.
