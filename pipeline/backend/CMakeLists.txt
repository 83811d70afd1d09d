target_sources(kenyon_core PRIVATE
  auto.c
  backend.c
  break_even.c
  machine.c
  settings.c
  trial.c)
