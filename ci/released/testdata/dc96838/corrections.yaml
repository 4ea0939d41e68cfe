# What has been put right since in this release's summaries (values) and reports (words). Nothing else may differ.
- why: Of several programs, a hang and a panic were shown without the name of the one whose they are.
  words:
    - was: "outlived unheard.\n  where it stood just before the KILL:\n"
      is: "outlived unheard.\n  where it stood just before the KILL:\n    stuck:\n"
    - was: "time.Sleep\n  its panic:\n"
      is: "time.Sleep\n  its panic:\n    crasher:\n"
