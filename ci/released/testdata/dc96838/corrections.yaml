# What has been put right since in this release's summaries (values) and reports (words). Nothing else may differ.
[]
