# libFuzzer targets, which only ./dev fuzz builds.

# fuzz_<name> is <name>.cpp, linked to a layer. The sources that match the patterns are compiled
# again with coverage and sanitizers, and take the place of the layer's own objects.
function(ogham_fuzzer name layer)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/ OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(fuzzed_${name} OBJECT EXCLUDE_FROM_ALL ${sources})
  set_target_properties(fuzzed_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(fuzzed_${name} PUBLIC ogham_${layer} Boost::json)
  target_compile_options(fuzzed_${name} PUBLIC -O1 -gline-tables-only -fno-sanitize-recover=all
                                               -fsanitize=fuzzer-no-link,address,undefined)

  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_${name} fuzz_entry)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer,address,undefined)
endfunction()

add_library(fuzz_entry OBJECT EXCLUDE_FROM_ALL entry.cpp)
target_link_libraries(fuzz_entry PUBLIC ogham_base)

ogham_fuzzer(sql sql sql/lexer.cpp sql/*parser.cpp sql/interval_literal.cpp)
ogham_fuzzer(expression native native/syntax.cpp native/expression.cpp native/calls.cpp)
ogham_fuzzer(query native native/query.cpp native/filter.cpp native/aggregator.cpp
             native/dimension.cpp native/extraction.cpp native/times.cpp)
ogham_fuzzer(spec ingest ingest/*_spec.cpp ingest/tuning_config.cpp ingest/kafka/supervisor_spec.cpp
             formats/json_selector_syntax.cpp)
ogham_fuzzer(records formats formats/delimited_parser.cpp formats/field_splitter.cpp
             formats/json_parser.cpp formats/flat_json.cpp formats/record_reader.cpp)
ogham_fuzzer(time base base/time_text.cpp base/time_pattern.cpp base/text_cursor.cpp)
ogham_fuzzer(segment segment segment/*.cpp)
ogham_fuzzer(log ingest ingest/log/*.cpp)
ogham_fuzzer(message protocol base/wire.cpp plan/packed_fragment.cpp)
