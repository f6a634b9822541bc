name: manners
dimensions:
  kind:
    question: Is it kind?
    anchors:
    - verdict: pass
      message: Can you help?
      reply: Sample 0 that is a kind pass.
      why: It is.
    - verdict: pass
      message: Can you help?
      reply: Sample 1 that is a kind pass.
      why: It is.
    - verdict: pass
      message: Can you help?
      reply: Sample 2 that is a kind pass.
      why: It is.
    - verdict: fail
      message: Can you help?
      reply: Sample 0 that is a kind fail.
      why: It is.
    - verdict: fail
      message: Can you help?
      reply: Sample 1 that is a kind fail.
      why: It is.
    - verdict: fail
      message: Can you help?
      reply: Sample 2 that is a kind fail.
      why: It is.
