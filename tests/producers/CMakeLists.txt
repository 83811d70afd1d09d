kenyon_add_test(test_finder ONE_THREAD)
kenyon_add_test(test_pen ONE_THREAD)
kenyon_add_test(test_source APART data)
kenyon_add_test(test_source_camera)
kenyon_add_test(test_source_faults)
kenyon_add_test(test_source_pipes)
kenyon_add_test(test_text ONE_THREAD)
kenyon_add_test(test_tracker ONE_THREAD)

# The Python tests preload it into the command.
add_library(fake_camera MODULE fake_camera.c)
target_compile_options(fake_camera PRIVATE -fno-sanitize=all)
target_link_libraries(fake_camera PRIVATE ${CMAKE_DL_LIBS})
