# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A project with an rdma_cm client and server. Build it as usual, and then in the build directory:
#     shca-vm --hosts 2 --check -- ctest

cmake_minimum_required(VERSION 3.13)
project(echo C)
option(PLANT_BUG "Let the client change a buffer that it is still sending" OFF)

add_executable(rdma_echo echo.c)
target_compile_definitions(rdma_echo PRIVATE PLANT_BUG=$<BOOL:${PLANT_BUG}>)
target_compile_options(rdma_echo PRIVATE -O2 -g -Wall -Wextra)
target_link_libraries(rdma_echo rdmacm ibverbs)

enable_testing()
add_test(NAME echo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test.sh $<TARGET_FILE:rdma_echo>)
