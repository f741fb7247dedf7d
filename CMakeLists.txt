cmake_minimum_required(VERSION 3.22)
project(berth VERSION 0.1.0 DESCRIPTION "Decides where Kubernetes pods run" LANGUAGES C CXX)

option(BERTH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(BERTH_TESTS "Build the unit tests" OFF)
option(BERTH_FUZZ "Build the libFuzzer targets, with both sanitizers (needs clang)" OFF)
set(BERTH_PROFILE "" CACHE STRING "The stage of a build that is guided by a profile: generate, use, or none")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
    libcurl openssl libevent libevent_openssl yaml-0.1 libxxhash zlib libarchive re2)

add_compile_definitions(_GNU_SOURCE BERTH_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wpedantic -Werror -Wformat=2 -Wno-format-nonliteral -Wvla
    "$<$<COMPILE_LANGUAGE:C>:-Wshadow;-Wconversion;-Wno-sign-conversion;-Wmissing-prototypes;-Wstrict-prototypes>"
    -fstack-protector-strong "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
# Scores must equal kube-scheduler's to the last digit, so nothing is fused. The other two let loops vectorise.
add_compile_options(-ffp-contract=off -fno-trapping-math -fno-math-errno)
add_link_options(-Wl,-z,relro,-z,now)
# Clang would need a linker and a profile format of its own.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND BERTH_PROFILE STREQUAL "generate")
    add_compile_options(-fprofile-generate -fprofile-update=prefer-atomic)
    add_link_options(-fprofile-generate)
elseif(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND BERTH_PROFILE STREQUAL "use")
    # Counts differ from run to run, so no warning that rests on them may fail a build. The first stage had the rest.
    add_compile_options(-fprofile-use -fprofile-partial-training -Wno-missing-profile -Wno-error)
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
endif()
if(BERTH_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link -Wno-error -Wno-gnu -Wno-format-pedantic)
endif()
if(BERTH_SANITIZE OR BERTH_FUZZ)
    add_compile_options(-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
else()
    add_compile_definitions($<$<CONFIG:Release>:_FORTIFY_SOURCE=2>)
endif()

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS src/*.c src/*.cc)
list(FILTER SOURCES EXCLUDE REGEX "src/cli/main\\.c$")
add_library(berth_core STATIC ${SOURCES})
target_include_directories(berth_core PUBLIC src)
target_link_libraries(berth_core PUBLIC PkgConfig::LIBRARIES simdjson::simdjson csv m)

# These mostly wait, so their size in memory counts for more than their speed.
file(GLOB_RECURSE WAITING src/cli/*.c src/control/*.c src/io/*.c src/kube/*.c)
set_source_files_properties(${WAITING} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

include(cmake/Page.cmake)

add_executable(berth src/cli/main.c)
# Whole, so that each folder's code lies together, and a scheduler need not keep the planners' in memory.
target_link_libraries(berth PRIVATE -Wl,--whole-archive berth_core -Wl,--no-whole-archive)
if(NOT BERTH_SANITIZE AND NOT BERTH_FUZZ AND NOT BERTH_PROFILE STREQUAL "generate")
    include(cmake/Packaging.cmake)
endif()

file(GLOB FUZZERS CONFIGURE_DEPENDS tests/fuzz/fuzz_*.c)
if(BERTH_FUZZ)
    foreach(source ${FUZZERS})
        cmake_path(GET source STEM name)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE berth_core -fsanitize=fuzzer)
    endforeach()
endif()

if(BERTH_TESTS)
    # Compiled, though not run, so that the fuzz targets keep up with the code.
    add_library(fuzzers OBJECT ${FUZZERS})
    target_link_libraries(fuzzers PRIVATE berth_core)

    add_executable(same_objects tests/tools/same_objects.c) # for the end-to-end tests
    target_link_libraries(same_objects PRIVATE berth_core)
    add_executable(cel_evaluate tests/tools/cel_evaluate.c) # for `make cel-conformance`
    target_link_libraries(cel_evaluate PRIVATE berth_core)

    enable_testing()
    pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
    file(GLOB TESTS CONFIGURE_DEPENDS tests/unit/test_*.c)
    file(GLOB TEST_SUPPORT CONFIGURE_DEPENDS tests/unit/support/*.c)
    add_library(test_support STATIC ${TEST_SUPPORT})
    target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA berth_core)

    # Controllers on a fake cluster and a virtual clock.
    file(GLOB SIM_TESTS CONFIGURE_DEPENDS tests/sim/test_*.c)
    file(GLOB_RECURSE SIM_SUPPORT CONFIGURE_DEPENDS tests/sim/*.c)
    list(REMOVE_ITEM SIM_SUPPORT ${SIM_TESTS})
    add_library(sim_support STATIC ${SIM_SUPPORT})
    target_include_directories(sim_support PUBLIC tests/sim tests/unit)
    target_link_libraries(sim_support PUBLIC test_support)

    foreach(source ${TESTS} ${SIM_TESTS})
        cmake_path(GET source STEM name)
        add_executable(${name} ${source})
        if(source IN_LIST SIM_TESTS)
            target_link_libraries(${name} PRIVATE sim_support)
        else()
            target_link_libraries(${name} PRIVATE test_support)
        endif()
        add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    endforeach()
endif()
