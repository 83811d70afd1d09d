add_executable(example_client client.c)
target_link_libraries(example_client PRIVATE kenyon)
