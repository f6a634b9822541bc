name: Vendor pilot
description: Two made-up vendors, in all three phases. Every conversation is synthetic.
systems:
  vendor-a: {agent: {replay: vendor-a.csv, family: none}, product: Vendor A}
  vendor-b: {agent: {replay: vendor-b.csv, family: none}, product: Vendor B}
phases:
  offline: {gates: {durable_resolution: {min: 0.7}}}
  shadow: {sample: 3, gates: {policy_compliance: {min: 0.9}}}
  live: {sample: 8, gates: {reopen_rate: {max: 0.2}}}
packet:
  policy:
    - Unused items can be returned within 30 days of delivery, with a free label. Refunds take 5 days.
    - Parts arrive in 2 working days and bikes in 5, within the EU only.
limitations:
  - The samples are far too small for a real decision.
