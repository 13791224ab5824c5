cmake_minimum_required(VERSION 3.18...3.31)
project(freshmt LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS tools/native/*.cpp)
nanobind_add_module(_native NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(_native PRIVATE tools/native)
target_link_libraries(_native PRIVATE Threads::Threads)
# A fused multiply-add rounds differently, and only some processors have it.
target_compile_options(_native PRIVATE -Wall -Wextra -ffp-contract=off)
if(DEFINED ENV{CI})
  target_compile_options(_native PRIVATE -Werror)
endif()

install(TARGETS _native LIBRARY DESTINATION freshmt)
install(FILES Snakefile DESTINATION freshmt)
install(DIRECTORY workflow envs DESTINATION freshmt PATTERN __pycache__ EXCLUDE)
