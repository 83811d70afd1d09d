target_sources(kenyon_core PRIVATE
  cgroup.c
  clock.c
  error.c
  kernel_file.c
  lock.c
  module.c
  replace.c
  save_guard.c
  set_aside.c
  status.c
  system.c
  text.c)

# The library exports none of this, so the programs that link it have their own copy of these.
add_library(kenyon_base STATIC cgroup.c error.c kernel_file.c replace.c set_aside.c system.c)
target_include_directories(kenyon_base PUBLIC ${kenyon_include_folders})
target_link_libraries(kenyon_base PUBLIC Threads::Threads)
target_link_libraries(kenyon_command PRIVATE kenyon_base)
