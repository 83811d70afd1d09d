# Text for people to read, shared by the command and the benchmarks' reports.
add_library(kenyon_display OBJECT text.c)
target_include_directories(kenyon_display PUBLIC ${kenyon_include_folders})
target_link_libraries(kenyon_display PUBLIC Threads::Threads)
target_link_libraries(kenyon_command PRIVATE kenyon_display)
