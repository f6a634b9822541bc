name: Fernway Outdoor (synthetic tickets)
set: ../../goldensets/ecommerce-v3  # the agent, its judge and the help articles

# Our name for a column, then its header in export.csv.
columns:
  ticket_id: Conversation
  created_at: Sent
  role: Sender
  message: Body
  event: Activity
  customer_id: Requester
  evidence: Article

zone: America/Denver
business_hours: {days: [mon, tue, wed, thu, fri], start: "09:00", end: "17:00"}

gates:
  resolution: {threshold: 0.70, vs_human: -0.10}  # and at most 10 points under the team

tags:
  topic=pricing:
    min_items: 15
    gates: {wrong_confident: 0.01}
