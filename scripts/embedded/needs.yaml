# Synthetic, model-labelled messages of customers, by whether they came for help or to shop.
help:
  - (My|The) ({item}|jacket|phone|parcel|blender|headphones) (arrived damaged|is broken|stopped working|never arrived|is leaking|came with a part missing|cracked after a week|is faulty|won't turn on)(.|!|. What now?|, please help.)
  - (I want|I need|Can I get|I'd like|How do I get) (a refund|my money back|to return this|to cancel my {record}|to send the {item} back|to make a complaint|a repair under warranty)(.|?)
  - (Where is|What happened to|Can you track|Any news on|Why is there no update on) my ({record}|parcel|refund|{item}|package)?
  - (I was charged twice|You billed me for something I never used|My payment failed|I can't log in|I forgot my password|My {record} is late|You sent the wrong size|Nobody answers my emails)(.|!)
  - How (do|should|can) I (wash|clean|repair|reset|return|dry) (my|the) ({item}|coat|shoes|rug)?
  - (Mein Paket ist beschädigt angekommen.|Wo ist meine Bestellung?|Ich möchte mein Geld zurück.|Mi pedido llegó roto.|¿Dónde está mi paquete?|Quiero un reembolso.|Mon colis est arrivé cassé.|Où est ma commande ?|Je veux être remboursé.)
shop:
  - (Do you have|Do you sell|Show me|I'm looking for|I need|Can you recommend|Any|What is a good|I want to buy) (a {item}|a {other}|running shoes|a rain coat|body lotion|a repair kit|a fitness tracker|a washing machine|a gift for my dad|noise cancelling headphones|cream for damaged hair|a leak-proof bottle)(?| under $80?| in blue?| for winter?| in a large?)
  - (How much is|Tell me about|Is there a cheaper version of|What goes well with|What sizes are there for|Can I order) the ({item}|{other}|grey sofa)?
  - (Is the {item} in stock?|Which one is best for beginners?|What would you suggest?|What's new this season?|Something lighter, please.|Do you have it in red?|Which plan has more data?|What is on sale?)
  - My (old {item}|kettle|backpack) (broke|is worn out|is too small), (what do you recommend instead?|so I need a new one.|can you show me a replacement?)
  - (Haben Sie Wanderschuhe?|Ich suche eine Lampe.|Was empfehlen Sie?|¿Tienen chaquetas de mujer?|Busco un regalo.|¿Cuánto cuesta esta mesa?|Avez-vous des sacs à dos ?|Je cherche un manteau.|Que me conseillez-vous ?)
