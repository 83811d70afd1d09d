target_sources(kenyon_command PRIVATE
  bench.c
  checkpoints.c
  edit.c
  info.c
  judge.c
  keygen.c
  learn.c
  prune.c
  read.c
  record.c
  report_files.c
  send.c
  serve.c
  study.c
  view.c)
