no_leaks: true
rules:
  look-first: {action: [cancel_order, refund], after: find_order, same: [order_id]}
  confirm: {action: [cancel_order, refund], customer_said: {word: "yes"}}
  small-refunds: {action: refund, at_most: 1, arguments: {amount: {max: 100}}}
