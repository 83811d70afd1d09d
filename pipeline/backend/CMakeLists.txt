target_sources(kenyon_core PRIVATE
  auto.c
  backend.c
  break_even.c
  detector.c
  device.c
  settings.c)
