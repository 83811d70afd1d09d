cmake_minimum_required(VERSION 3.18)
project(kenyon VERSION 0.2.0 LANGUAGES C)

set(KENYON_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set(KENYON_FFMPEG AUTO CACHE STRING "Build the video module: AUTO, ON or OFF")
set(KENYON_VIEW AUTO CACHE STRING "Build the live page: AUTO, ON or OFF")
set(KENYON_CODECS AUTO CACHE STRING "Build the modules for TIFF, WebP and HEIC: AUTO, ON or OFF")
set(KENYON_MQTT AUTO CACHE STRING "Build the MQTT output: AUTO, ON or OFF")
option(KENYON_OPENMP "Spread the lockstep and pipelined schedules over cores with OpenMP" ON)
option(KENYON_WERROR "Treat warnings as errors" OFF)
set(KENYON_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  option(KENYON_TESTS "Build the tests and benchmarks" ON)
  option(KENYON_INSTALL "Give rules for installing and packaging" ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
else()
  # A project that names no build type would get kernels that are not optimised.
  add_compile_options($<$<CONFIG:>:-O3>)
  if(NOT KENYON_INSTALL AND NOT KENYON_TESTS)
    set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
if(NOT CMAKE_LIBRARY_OUTPUT_DIRECTORY)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# Fused multiply-adds would make `pen` draw other pixels on other processors.
set(c_flags -Wall -Wextra -Wshadow -Wundef -Wstrict-prototypes -Wmissing-prototypes
            -ffp-contract=off)
if(KENYON_WERROR)
  list(APPEND c_flags -Werror)
endif()
if(KENYON_SANITIZE)
  list(APPEND c_flags -fsanitize=${KENYON_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${KENYON_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>")

# Scalar references take most of the thread sanitizer's time. They only compute, on buffers whose
# races it sees through the vector kernels.
function(kenyon_skip_thread_sanitizer target)
  if(KENYON_SANITIZE STREQUAL thread)
    set_property(SOURCE ${ARGN} TARGET_DIRECTORY ${target}
                 APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=thread -O3)
  endif()
endfunction()

include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
set(kenyon_include_folders ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

# The tests link these objects too, so they run the very code that ships.
add_library(kenyon_core OBJECT)
target_include_directories(kenyon_core
  PUBLIC ${kenyon_include_folders} ${ZMQ_INCLUDE_DIR} ${JANSSON_INCLUDE_DIR}
  PRIVATE ${ISAL_INCLUDE_DIR} ${LZ4_INCLUDE_DIR})
target_compile_definitions(kenyon_core PRIVATE KN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kenyon_core PUBLIC Threads::Threads ZLIB::ZLIB PNG::PNG JPEG::JPEG
                      ${ISAL_LIBRARY} ${LZ4_LIBRARY} ${ZMQ_LIBRARY} ${JANSSON_LIBRARY}
                      ${CMAKE_DL_LIBS} m)
if(KENYON_OPENMP AND OpenMP_C_FOUND)
  target_link_libraries(kenyon_core PUBLIC OpenMP::OpenMP_C)
endif()

add_library(kenyon SHARED)
add_library(kenyon::kenyon ALIAS kenyon)
target_link_libraries(kenyon PRIVATE kenyon_core)
target_include_directories(kenyon PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                  INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cuda/include>)
target_link_options(kenyon PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(kenyon PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE C)

add_executable(kenyon_command)
target_include_directories(kenyon_command PRIVATE . ${JANSSON_INCLUDE_DIR})
target_link_libraries(kenyon_command PRIVATE kenyon ${JANSSON_LIBRARY} m)
set_target_properties(kenyon_command PROPERTIES OUTPUT_NAME kenyon LINKER_LANGUAGE C)

# Each folder adds its own sources to the targets above.
foreach(folder base queue producers stages cuda pipeline net display bench studies cli)
  add_subdirectory(${folder})
endforeach()

if(KENYON_INSTALL AND NOT KENYON_SANITIZE)
  include(cmake/install.cmake)
endif()

if(KENYON_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
