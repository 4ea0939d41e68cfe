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
