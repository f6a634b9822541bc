# Synthetic, model-labelled names of tools and reports of what was done, by the kind of deed.
look:
  - (get|find|search|list|look up|lookup|fetch|check|read|view|query|retrieve|show|verify|track) ({record}|{record} details|{record} status|user details|{item}|all {item} types|account|balance|customer by email|availability|help|refund status|payment history|cancellation policy)
  - (calculate|think|calculator|search|lookup|kb|knowledge base|{record} status|{record} info|estimate price|authenticate user)
cancel:
  - (cancel|delete|close|terminate|void|end) ({record}|pending {record}|account|{item})
  - (I have|I've) (cancelled|canceled|closed|deleted|terminated) (your|the) ({record}|account|{item})(| for you).
  - (Your|The) {record} (has been|is now|was|has been successfully) (cancelled|canceled|closed|terminated).
  - (Ich habe Ihre Bestellung storniert.|Der Vertrag wurde gekündigt.|He cancelado su pedido.|J'ai annulé votre commande.)
change:
  - (update|change|modify|edit|set|upgrade|move|reschedule|add|remove|reset|exchange|book|create|place|start|submit|renew|apply|activate|suspend|return) ({record}|{record} items|address|{item}|password|plan|{extra}|{record} payment|return)
  - (I have|I've) (updated|changed|modified|upgraded|moved|rescheduled|added|removed|reset|exchanged|booked|created|placed|started|submitted|renewed|processed|fixed|made) (your {record}|the {item}|your address|this change|{extra}|the return|it)(| for you).
  - (Your|The) ({record}|address|{item}|return|exchange|request) (has been|is now|has been successfully) (updated|changed|modified|upgraded|booked|confirmed|placed|started|submitted|processed).
  - (Ihre Adresse wurde geändert.|Ich habe den Termin gebucht.|Su dirección ha sido actualizada.|Su cita ha sido reservada.|Votre adresse a été modifiée.|J'ai réservé votre rendez-vous.)
pay:
  - (refund|issue refund|charge|charge card|make payment|issue credit|send voucher|send gift card|waive fee|pay bill|refund {record}|apply discount)
  - (I have|I've) (refunded|charged|credited) (your card|the amount|the difference|your account).
  - (A refund|The payment|A voucher|The credit|The fee|The amount) has been (issued|processed|charged to your card|refunded|waived|sent to you).
  - (Die Erstattung wurde veranlasst.|He procesado el reembolso.|Le remboursement a été effectué.)
tell:
  - (send|email|text) (email|message|confirmation|link|receipt|sms|label|notification)
  - (add note|create ticket|open ticket|escalate|transfer to human|flag account|file complaint|log feedback|notify team|hand off)
  - (I have|I've) (sent you an email|emailed you the receipt|texted you a link|added a note to your {record}|opened a ticket|flagged your {record} for review|escalated this|notified the team|filed a complaint|passed on your feedback|left a note for our staff).
  - (A confirmation|An email|A link) has been sent(| to you| to your inbox).
  - (Ich habe Ihnen eine E-Mail geschickt.|Le he enviado un correo.|Je vous ai envoyé un e-mail.)
