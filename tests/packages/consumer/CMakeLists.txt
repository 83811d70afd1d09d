# A user's project. It takes Kenyon from the git URL in KENYON_URL, or else from an installation.
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES C)

if(KENYON_URL)
  include(FetchContent)
  FetchContent_Declare(kenyon GIT_REPOSITORY ${KENYON_URL} GIT_TAG main)
  FetchContent_MakeAvailable(kenyon)
else()
  find_package(kenyon 0.1 REQUIRED) # the oldest release: every later one must satisfy it
endif()

add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE kenyon::kenyon)

file(GENERATE OUTPUT include_folders
     CONTENT "$<TARGET_PROPERTY:kenyon::kenyon,INTERFACE_INCLUDE_DIRECTORIES>")
