# The other papers' systems, for `kenyon study`. Like a user's workload, they see the library
# through the public headers alone, and have their own copy of the CUDA runtime.
add_library(kenyon_studies OBJECT run.c)
target_include_directories(kenyon_studies PUBLIC ${kenyon_include_folders})
target_link_libraries(kenyon_studies PUBLIC Threads::Threads m)
target_link_libraries(kenyon_command PRIVATE kenyon_studies)
if(kenyon_has_cuda)
  kenyon_use_cuda(kenyon_studies)
  target_compile_options(kenyon_studies PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${any_card_flags}>")
endif()

# Gives floats the same bits everywhere. Without traps, a loop that chooses between them vectorizes.
function(kenyon_exact_floats cpu_source gpu_source)
  set_source_files_properties(${cpu_source} TARGET_DIRECTORY kenyon_studies
                              PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
  set_source_files_properties(${gpu_source} TARGET_DIRECTORY kenyon_studies
                              PROPERTIES COMPILE_OPTIONS --fmad=false)
endfunction()

add_subdirectory(common)
add_subdirectory(cortex)
add_subdirectory(dendrite)
add_subdirectory(feedforward)
add_subdirectory(hunters)
add_subdirectory(layers)
add_subdirectory(mlp)
add_subdirectory(reduce)
