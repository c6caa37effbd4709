cmake_minimum_required(VERSION 3.20.6...3.28.0 FATAL_ERROR)

project(EvidentialSeg)

set(EXTENSION_CONTRIBUTORS "The Evidential Seg contributors")
set(EXTENSION_DESCRIPTION "Annotate a few scans, train a semi-supervised model in minutes, and see where it is unsure.")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE ${CMAKE_CURRENT_SOURCE_DIR}/../LICENSE)
set(EXTENSION_README_FILE ${CMAKE_CURRENT_SOURCE_DIR}/../README.md)

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(EvidentialSeg)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
