add_executable(to_grey to_grey.c)
target_link_libraries(to_grey PRIVATE kenyon)
