target_sources(kenyon_core PRIVATE
  client.c
  connection.c
  judge.c
  label_files.c
  send.c)
