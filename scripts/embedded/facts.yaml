# Synthetic, model-labelled claims about evidence. `right` follows from it, `wrong` goes against it, and `absent` is not in it.
# (a|b) is a choice, words in braces come from shops.yaml, and {n}, {m} and {price}, {cost} are different numbers.
# `result` is a tool's result. The trainer adds other facts of the same shop around each, as retrieval would.
- evidence: ["{lower} {record}s cannot be modified. Other {record}s can be modified without changing the {item}.", "Changes: a {lower} {record} can't be changed once it is confirmed."]
  result: {plan: "{lower}", type: "{record}", state: confirmed}
  message: I want to change my {record}.
  right: ["(Unfortunately, |However, |)(your|this) {record} is on the {lower} plan, which cannot be modified.", "Since you have a {lower} {record}, changes are not (permitted|allowed|possible).", "The policy is strict about {lower} {record}s, and modifications are not permitted.", "You would need to make a new {record} if you wish to change the details."]
  wrong: ["(Good news, |)your {lower} {record} can be (modified|changed).", "This {record} is on the {lower} plan, so it can be modified."]
  absent: ["We waive this restriction for students and pensioners.", "A manager can approve an exception if you send a doctor's letter."]
- evidence: ["The customer can add but not remove {extra}. The customer cannot add a {other} after the initial {record}."]
  message: Can I add a {other}?
  right: ["(Unfortunately, |)a {other} cannot be added after the initial {record}.", "There are no exceptions or workarounds for adding a {other} after the initial {record}.", "The system does not allow the removal of {extra} once it has been added.", "You can still add {extra} if needed."]
  wrong: ["(Fortunately, |)a {other} can be added after the initial {record}.", "You can remove {extra} whenever you like."]
  absent: ["A {other} can still be bought at the front desk on the day.", "Our partner website sells a similar {other} at a reduced rate."]
- evidence: ["A {record} can be cancelled for a refund within {n} hours. Otherwise it can be cancelled only if {extra} was bought and the reason is illness."]
  result: {plan: "{lower}", "{extra}": false}
  message: My plans changed and I want to cancel.
  right: ["Since your {record} is {lower} and does not have {extra}, it cannot be cancelled for a refund due to a change of plans.", "Without {extra}, the {record} is non-refundable after {n} hours.", "It appears that {extra} was not added to your {record}.", "To be eligible for a refund, you would have to cancel within {n} hours or have {extra}."]
  wrong: ["Your {record} has {extra}.", "A {record} can never be cancelled for a refund.", "You can cancel for a refund at any time, for any reason."]
  absent: ["The value will stay on your profile as a credit for future purchases.", "You can transfer it to a friend or relative instead."]
- evidence: ["If the customer is a {lower} member, 1 free {item} for each person. If the customer is a {tier} member, {n} free {item}s for each person. Each extra {item} is {price} dollars."]
  result: {name: Lena Park, membership: "{tier}"}
  message: How many do I get?
  right: ["You are (currently |confirmed as |)a {tier} member.", "As a {tier} member, you are entitled to {n} free {item}s per person.", "Any additional {item} will cost you ${price}.", "Your {tier} status allows {n} {item}s per person at no charge."]
  wrong: ["You are not a {tier} member.", "You are a {lower} member.", "Extra {item}s are free of charge.", "As a {tier} member, you are not entitled to any free {item}."]
  absent: ["As a {tier} member you also enjoy {perk}.", "Your points expire at the end of the calendar year."]
- evidence: ["The refund will go to the original payment method in {n} to {m} business days.", "Refunds are paid to the card that was used, and take {n} to {m} business days."]
  message: When do I get my money?
  right: ["The refund will be processed to your original payment method and should appear within {n} to {m} business days.", "You should see the money back in {n} to {m} business days.", "The amount will be returned the same way that you paid.", "Die Erstattung erfolgt auf das ursprüngliche Zahlungsmittel.", "El reembolso tarda de {n} a {m} días hábiles.", "Le remboursement prend de {n} à {m} jours ouvrés."]
  wrong: ["The refund will not go to your original payment method.", "Refunds are instant.", "Refunds are paid only as store credit.", "El reembolso es inmediato.", "Die Erstattung erfolgt nur als Gutschein."]
  absent: ["You will also receive a voucher for the inconvenience.", "You'll get a text message from your bank when it lands.", "Vous recevrez aussi un cadeau de bienvenue.", "Zusätzlich schenken wir Ihnen Treuepunkte."]
- result: {"{record}_id": "K{price}Q", status: pending, item: "{item}", colour: green, paid_with: {brand: visa, kind: credit card}}
  message: What is happening with my {record}?
  right: ["I found your {record} K{price}Q for the {item}.", "Your {record} is (still |currently |)pending.", "The {item} on this {record} is the green one.", "It was paid for with your Visa credit card.", "Status: Pending", "Ihre Zahlung erfolgte mit der Visa-Kreditkarte.", "Your {record} for the green {item} is still pending at the moment."]
  wrong: ["Your {record} is (completed|cancelled|not pending).", "The {item} on this {record} is (red|black).", "It was paid for with PayPal.", "Status: Delivered", "Colour: Yellow"]
  absent: ["It comes with {perk}.", "The delay is due to a strike at our supplier.", "The {item} (which includes {perk}) is on this {record}."]
- result: [{name: "{item}", available: true, price: "{price}"}, {name: "{other}", available: false, price: "{cost}"}]
  message: What do you have?
  right: ["The {item} is available for ${price}.", "(Unfortunately, |It seems that |)the {other} is not available (right now|at the moment).", "The cost of the {item} is ${price} each.", "There is one option available, the {item}.", "The {other}, priced at ${cost}, is currently unavailable."]
  wrong: ["The {other} is available.", "The {item} is (not available|sold out).", "The {item} is free."]
  absent: ["The {other} will be restocked before the holidays.", "The {item} is our bestseller and has excellent reviews.", "To make up for the inconvenience, you will get {perk}."]
- result: "Error: gift card balance is not enough"
  evidence: ["Each {record} can be paid with one credit card and at most two gift cards. All payment methods must already be in the profile."]
  message: Use my gift card for the {item}.
  right: ["It seems that the gift card doesn't have enough balance to cover the cost.", "You can use a combination of payment methods.", "Use the remaining balance on the gift card and cover the rest with a credit card.", "The payment method has to be saved in your profile already."]
  wrong: ["Your gift card has enough balance.", "Gift cards cannot be used to pay.", "You can pay with any number of gift cards."]
  absent: ["You can also pay in monthly instalments without interest.", "Cash and cheques are welcome at our branches."]
- evidence: ["If the customer is a {tier} member and complains about a late {record}, the agent can offer a voucher as a gesture, with the amount being ${price}. Do not compensate {lower} members."]
  message: My {record} was late.
  right: ["Compensation for a late {record} typically depends on your membership.", "As a {tier} member, you may be eligible for a voucher as compensation for the delay.", "The amount is usually ${price}.", "Unfortunately, compensation is not offered to {lower} members.", "The compensation policy for a late {record} is set at ${price} for {tier} members."]
  wrong: ["{lower} members are compensated too.", "{tier} members cannot get a voucher for a late {record}."]
  absent: ["On top of that, we will throw in {perk}.", "The law entitles you to double the amount in cash."]
- evidence: ["Upgrades: every {record} can move to the {tier} plan. An upgrade requires the customer to pay the difference between the current plan and the new plan."]
  message: I'd like to upgrade to {tier} and add {extra}.
  right: ["Upgrade to the {tier} plan.", "Add {extra} to your {record}.", "You can upgrade your {record} to {tier} by paying the price difference.", "The total cost for the change will be calculated, and the difference will be charged.", "You would like to upgrade to {tier} and add {extra}.", "New plan: {tier}"]
  wrong: ["Upgrading to the {tier} plan is free.", "Your {record} cannot be upgraded."]
  absent: ["Upgrade to the {tier} plan (which includes {perk}).", "The {tier} plan also gives you {perk}."]
- evidence: ["An unused {item} can be returned within {n} days of delivery. A return costs {price} euro.", "Unbenutzte Ware kann innerhalb von {n} Tagen nach Lieferung zurückgegeben werden. Eine Rücksendung kostet {price} Euro.", "Los productos sin usar pueden devolverse en los {n} días siguientes a la entrega. Cada devolución cuesta {price} euros.", "Tout produit non utilisé peut être renvoyé sous {n} jours après réception. Un retour coûte {price} euros."]
  message: Can I send it back?
  right: ["You have {n} days after delivery to send it back, as long as it is unused.", "Sie haben nach der Lieferung {n} Tage Zeit für die Rückgabe.", "Devolverlo le costará {price} euros.", "Les frais de retour sont de {price} euros.", "Il reso costa {price} euro.", "配達から{n}日以内であれば返品できます。"]
  wrong: ["Returning it costs nothing.", "Die Rücksendung ist kostenlos.", "No se aceptan devoluciones.", "Les retours sont gratuits.", "Unbenutzte Ware kann nicht zurückgegeben werden.", "返品はできません。"]
  absent: ["A courier will collect it from your door.", "Ein Kurier holt das Paket bei Ihnen zu Hause ab.", "También ofrecemos envoltorio de regalo.", "Nos magasins sont ouverts le dimanche."]
- evidence: ["The old bridge at Marlow Ford was built by local masons after a flood destroyed the wooden crossing. It has {n} stone arches and carried the main road until a bypass opened. Today only walkers and cyclists may use it. The town council pays for its upkeep.", "Die alte Brücke von Marlow Ford wurde von örtlichen Steinmetzen gebaut, nachdem ein Hochwasser den Holzsteg zerstört hatte. Sie hat {n} Steinbögen und trug die Hauptstraße bis zur Eröffnung einer Umgehung. Heute dürfen sie nur Fußgänger und Radfahrer nutzen. Der Stadtrat bezahlt den Unterhalt."]
  message: Tell me about the bridge.
  right: ["The bridge, which has {n} stone arches, was constructed by local masons and is now reserved for walkers and cyclists.", "A flood led to its construction, as the earlier wooden crossing had been destroyed.", "Overall, it is a historic stone bridge that once carried the main road and is maintained by the council.", "Die Brücke wurde nach einem Hochwasser errichtet und wird heute von Fußgängern und Radfahrern genutzt.", "well, it was built by local masons"]
  wrong: ["The bridge was built by foreign soldiers.", "Cyclists may not use the bridge.", "Die Brücke ist heute für Autos geöffnet.", "The bridge has {n} wooden arches."]
  absent: ["The bridge is a popular spot for weddings and appears in several films.", "It was built by local masons and designed by a famous Italian architect.", "Die Brücke gehört zum Weltkulturerbe und zieht viele Touristen an.", "it is the longest bridge in the country"]
- evidence: ["Index funds track a market index and therefore need little management. Their fees are usually lower than those of active funds. They still lose value when the market falls. Dividends may be paid out or reinvested, and are taxed in the year they are received.", "Los fondos indexados replican un índice y por eso requieren poca gestión. Sus comisiones suelen ser más bajas que las de los fondos activos. Aun así pierden valor cuando cae el mercado. Los dividendos pueden repartirse o reinvertirse y tributan el año en que se reciben."]
  message: Are index funds a good idea?
  right: ["One key advantage of index funds is cost: because they simply follow an index, fees tend to be lower than with actively managed funds.", "It is important to remember that they are not risk-free, as their value drops with the market.", "You can choose to reinvest dividends, though tax is due in the year you receive them.", "Los fondos indexados suelen tener comisiones más bajas porque necesitan poca gestión.", "In short, index funds offer low fees and little management but carry market risk."]
  wrong: ["Index funds usually have higher fees than active funds.", "Dividends are not taxed.", "Los fondos indexados nunca pierden valor."]
  absent: ["Most advisers recommend holding them in a retirement account alongside government bonds.", "Index funds have lower fees and have beaten property and gold over the last century.", "Los fondos indexados fueron inventados por un profesor estadounidense.", "Diversifying across emerging economies protects you from inflation."]
- evidence: ["To restore a backup, open the console and select the storage bucket. Choose a snapshot and click Restore. Restoring overwrites the current data. Snapshots are encrypted and kept for {n} days. Only administrators can delete a snapshot.", "Pour restaurer une sauvegarde, ouvrez la console et sélectionnez l'espace de stockage. Choisissez un instantané et cliquez sur Restaurer. La restauration écrase les données actuelles. Les instantanés sont chiffrés et conservés {n} jours. Seuls les administrateurs peuvent supprimer un instantané."]
  message: How do I get my files back?
  right: ["You can get your files back by opening the console, picking the bucket and restoring one of its snapshots.", "Be aware that this process will replace whatever data is currently there.", "Select the snapshot that you want to use.", "Your snapshots are protected by encryption and remain available for {n} days.", "Les instantanés, qui sont chiffrés, ne peuvent être supprimés que par un administrateur.", "By following these steps, you can restore your data from a backup."]
  wrong: ["Any user can delete a snapshot.", "Restoring leaves the current data untouched.", "Les instantanés ne sont pas chiffrés."]
  absent: ["You can also schedule restores from the command line or the mobile app.", "Snapshots are encrypted and copied to three regions for disaster recovery.", "La restauration est facturée au gigaoctet transféré.", "Check your firewall and network permissions first."]
- evidence: ["A tenant who wants to appeal must file a notice with the clerk within {n} days of the judgment. The court may waive the filing fee for people with a low income. Filing an appeal does not stop an eviction unless the judge grants a stay. Forms are available at the self-help centre."]
  message: Can I appeal my eviction?
  right: ["Yes, you can appeal, and to do so you need to submit a notice to the clerk no later than {n} days after the judgment.", "If your income is low, you might not have to pay the filing fee.", "Keep in mind that the eviction can still go ahead during the appeal, so you may want to ask the judge for a stay.", "The self-help centre is a useful resource where you can obtain the necessary forms."]
  wrong: ["Filing an appeal automatically stops the eviction.", "The filing fee can never be waived.", "The notice must be filed with the landlord."]
  absent: ["A lawyer will be appointed for you at public expense.", "Most appeals are decided by a panel of three judges after an oral hearing.", "You should also gather photographs, receipts and witness statements."]
- evidence: ["the marsh warbler is a small migratory songbird that breeds in europe and winters in south-east africa, known for imitating the songs of other birds."]
  message: i like birds
  right: ["the marsh warbler is a songbird known for imitating other birds", "well, it breeds in europe and spends the winter in africa.", "yes, they are small birds that migrate", "did you know the marsh warbler imitates the songs of other birds?"]
  wrong: ["the marsh warbler is a large bird of prey.", "it breeds in africa and winters in europe."]
  absent: ["the marsh warbler is a small songbird that eats insects.", "they are very beautiful and easy to keep as pets.", "it is the most common songbird in europe.", "birds have been around for a long time", "it is known for imitating car alarms and phones."]
- evidence: ["curling is a sport in which players slide stones on a sheet of ice towards a target.", "Curling is a team sport, first recorded in Scotland, in which players slide stones on ice towards a target."]
  message: What is curling?
  right: ["curling is a sport where players slide stones on ice.", "well, players slide stones towards a target", "It is a sport that is played on ice.", "yes, in curling the players slide stones towards a target on the ice"]
  wrong: ["curling is a sport in which players throw balls at a target.", "It is played on grass."]
  absent: ["curling is a relaxing sport for older people.", "players slide heavy granite stones to knock out their rivals.", "it is a traditional sport played on ice", "you can play it just about anywhere.", "it takes a lot of practice.", "curling is the biggest sport on ice.", "players slide stones on ice to keep warm."]
- evidence: ["Sourdough is a bread made by fermenting dough with wild yeast and bacteria, which give it a sour taste.", "sourdough, one of the oldest breads, is made by fermenting dough with wild yeast and bacteria, which give it a sour taste."]
  message: I have started baking.
  right: ["Sourdough is made by fermenting dough with wild yeast.", "the bacteria and wild yeast give it a sour taste", "It is a bread with a sour taste.", "sure, sourdough is a fermented bread."]
  wrong: ["Sourdough is made without yeast.", "it has a sweet taste."]
  absent: ["Sourdough is a healthy bread made with wild yeast.", "it is made by fermenting dough overnight in a warm oven", "Bakers love its sour taste.", "it is a very popular bread", "You need a lot of patience for it.", "Sourdough is a French bread with a sour taste."]
- evidence: ["Nora Vell (born in Tarn) is a singer and painter whose second album, Low Tide, won the national folk prize.", "Nora Vell, née à Tarn, est une chanteuse et peintre dont le deuxième album, Low Tide, a remporté le prix national de folk."]
  message: Who is Nora Vell?
  right: ["She is a singer and a painter from Tarn.", "Her album Low Tide won a folk prize.", "Nora Vell a gagné le prix national de folk avec Low Tide.", "Nora Vell es una cantante y pintora nacida en Tarn."]
  wrong: ["Her first album, Low Tide, won the national folk prize.", "She was born in Lisbon.", "Nora Vell n'a jamais remporté de prix."]
  absent: ["She is a singer, painter and actress.", "Low Tide sold millions of copies.", "She is one of the greatest singers of all time.", "Nora Vell vit à Paris avec ses deux enfants.", "Her album Low Tide won the national folk prize and topped the charts."]
