add_executable(three_stages three_stages.cu)
kenyon_use_cuda(three_stages)
target_compile_options(three_stages PRIVATE ${any_card_flags})
target_link_libraries(three_stages PUBLIC kenyon)
