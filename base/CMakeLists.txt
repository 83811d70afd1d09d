target_sources(kenyon_core PRIVATE
  error.c
  lock.c
  replace.c
  save_guard.c
  system.c
  text.c)
