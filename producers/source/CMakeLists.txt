target_sources(kenyon_core PRIVATE
  augment.c
  describe.c
  foreign.c
  join_by_key.c
  join_by_order.c
  join_readings.c
  key_index.c
  keys.c
  label_file.c
  labels.c
  likeness.c
  normalise.c
  open.c
  part.c
  reader.c
  source.c)
