# Values in this release's summaries that have been put right since. Nothing else may differ.
- why: The time for which racewindow had paused the target was taken off its windows, though its timers ran on.
  values:
    runs/compare:
      after.window.max_ms: 12.3337
      after.window.median_high_ms: 12.3337
      after.window.median_low_ms: 5.4308
      after.window.median_ms: 7.0617
      after.window.min_ms: 5.4308
      before.window.max_ms: 8.1243
      before.window.median_high_ms: 8.1243
      before.window.median_low_ms: 4.2177
      before.window.median_ms: 7.5214
      before.window.min_ms: 4.2177
      overlap.ms: 2.6935
      overlap.share: 0.75
      tests.10.p: 0.8181818181818183
      window.max_ms: 12.3337
      window.median_high_ms: 12.3337
      window.median_low_ms: 5.4308
      window.median_ms: 7.0617
      window.min_ms: 5.4308
    runs/run:
      window.max_ms: 9.3766
      window.median_high_ms: 9.3766
      window.median_low_ms: 5.1376
      window.median_ms: 7.5185
      window.min_ms: 5.1376
    runs/shards:
      window.max_ms: 8.1757
      window.median_high_ms: 8.1757
      window.median_low_ms: 4.4286
      window.median_ms: 6.136
      window.min_ms: 4.4286
    runs/sweep-hold:
      window.max_ms: 1014.183
      window.median_ms: 0.842
      window.min_ms: 0.1201
- why: The same facts are worded more fully.
  values:
    runs/buffered:
      diagnoses.0.next: "Have the target flush each line, as with python -u or stdbuf -oL. Or set target.tty: true, under which an orphan can go unseen."
    runs/suite:
      runs.0.rules.0.example: "2 of 2 requests in flight at the signal were not served (2 reset); the limit is 0"
    runs/sweep-hold:
      findings.0.explanation:
        - "The shutdown was at a step after `write pipe` returned, before `openat stopping`, in pid 2 (racer)."
        - "That thread was held there for 1s while the others ran."
        - "Then worked came before sentinel."
        - "It is not known whether a shorter stall would do."
- why: A count of no things is left out.
  values:
    runs/compare:
      warnings.0: "The observer was starved on the after side: 1 poll in 100 came 3.59 ms or more after the one before. Windows may read long; order and counts are not affected. Free a core, or lower --jobs."
      after.warnings.0: "The observer was starved on the after side: 1 poll in 100 came 3.59 ms or more after the one before. Windows may read long; order and counts are not affected. Free a core, or lower --jobs."
    runs/run:
      warnings.0: "The observer was starved: 1 poll in 100 came 3.57 ms or more after the one before. Windows may read long; order and counts are not affected. Free a core, or lower --jobs."
- why: A headline named rules and not the harm, and the rules of a run read as if they were its results.
  sentences: [headline, tested]
- why: The cure for a wrapper script was offered to a program that has none.
  values:
    runs/suite:
      diagnoses.0.next: &cure "Handle TERM in it, or run it under an init (init: true in Compose, docker run --init)."
      runs.1.diagnoses.0.next: *cure
