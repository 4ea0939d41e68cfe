# What has been put right since in this release's summaries (values) and reports (words). Nothing else may differ.
- why: Of several programs, a hang and a panic were shown without the name of the one whose they are.
  words:
    - was: "outlived unheard.\n  where it stood just before the KILL:\n"
      is: "outlived unheard.\n  where it stood just before the KILL:\n    stuck:\n"
    - was: "time.Sleep\n  its panic:\n"
      is: "time.Sleep\n  its panic:\n    crasher:\n"
- why: Several programs were told to set a key that only a lone target has.
  values:
    runs/programs-load:
      diagnoses.0.message: "A connection was refused 121.56 ms after the signal. No readiness URL was watched; name one with --set programs.web.ready.http=URL. A load balancer sends requests until it has learnt that the target is going."
  words:
    - was: "121.56 ms after the signal. No readiness URL was watched; give one as\n    ready.http. A load balancer sends requests until it has learnt that the target is going.\n"
      is: "121.56 ms after the signal. No readiness URL was watched; name one with\n    --set programs.web.ready.http=URL. A load balancer sends requests until it has learnt that the\n    target is going.\n"
- why: A finding did not say where the panic was, which need not be at its point.
  values:
    runs/lines-go:
      findings.0.explanation:
        - TERM came just before main.go:22 in main.submit, in pid 2 (queue).
        - That thread was held there for 500ms while the others ran.
        - "Then the target ended in a panic: send on closed channel."
        - It panicked at main.go:22 in main.submit.
        - "A stall of 25ms there is enough: it showed in 3 of 3 trials with that, and in 0 of 3 trials with no stall."
  words:
    - was: "closed channel.\n  A stall"
      is: "closed channel.\n  It panicked at main.go:22 in main.submit.\n  A stall"
    - was: "closed channel.\n  source:"
      is: "closed channel.\n  It panicked at main.go:23 in main.submit.\n  source:"
- why: A headline named rules and not the harm, and the rules of a run read as if they were its results.
  sentences: [headline, tested]
- why: The program that dropped the requests was not named.
  values:
    runs/programs-load:
      rules.0.example: &dropped "web dropped 3 requests that it had received before its signal (2 answered 503, 1 reset, read before the signal); the limit is 0"
      rules.0.worst: *dropped
      findings.0.explanation.0: "web dropped 3 requests that it had received before its signal (2 answered 503, 1 reset, read before the signal); the limit is 0."
  words:
    - was: "the stop left 3 requests unserved that had come before the signal of the program that took them\n    (2 answered 503, 1 reset, read before"
      is: "web dropped 3 requests that it had received before its signal (2 answered 503, 1 reset, read\n    before"
